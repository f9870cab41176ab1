package dev.weir.internal.config;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.netty.util.NetUtil;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A range of IP addresses, such as {@code 10.0.0.0/8}, or a single one. Nothing here asks DNS. */
public final class Network {

    private static final Pattern FORM = Pattern.compile("([^/]+?)\\s*(?:/\\s*(\\d{1,3}))?");

    /** Expressions give the same few texts on every call. */
    private static final LoadingCache<String, List<Network>> PARSED =
            Caffeine.newBuilder().maximumSize(1000).executor(Runnable::run).build(Network::parseList);

    private final int length;
    private final int hostBits;
    private final BigInteger prefix;

    private Network(byte[] address, int prefixBits) {
        this.length = address.length;
        this.hostBits = Byte.SIZE * length - prefixBits;
        this.prefix = new BigInteger(1, address).shiftRight(hostBits);
    }

    /**
     * Reads one network, or several with commas between them.
     *
     * @throws IllegalArgumentException if any is not a network
     */
    public static List<Network> of(String text) {
        return PARSED.get(text);
    }

    public boolean contains(InetAddress address) {
        byte[] bytes = address.getAddress();
        return bytes.length == length
                && new BigInteger(1, bytes).shiftRight(hostBits).equals(prefix);
    }

    private static List<Network> parseList(String text) {
        return Arrays.stream(text.split(",", -1))
                .map(String::strip)
                .map(Network::parse)
                .toList();
    }

    private static Network parse(String text) {
        Matcher parts = FORM.matcher(text);
        InetAddress address = parts.matches() ? NetUtil.createInetAddressFromIpAddressString(parts.group(1)) : null;
        if (address != null) {
            int most = Byte.SIZE * address.getAddress().length;
            int bits = parts.group(2) == null ? most : Integer.parseInt(parts.group(2));
            if (bits <= most) {
                return new Network(address.getAddress(), bits);
            }
        }
        throw new IllegalArgumentException("'" + Names.printable(text)
                + "' is not an IP address or a network. Write one such as 10.0.0.7, 10.0.0.0/8 or fd00::/8");
    }
}
