package dev.weir.internal.caller;

import dev.weir.internal.config.Network;
import io.netty.util.NetUtil;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads an address as a server or a proxy gives it. It never asks DNS: text that is no address stays as it is. */
public final class Addresses {

    private static final Pattern ZONE = Pattern.compile("%[^\\]:]*");

    /** A number, or one that a proxy has obfuscated as RFC 7239 allows. */
    private static final Pattern PORT = Pattern.compile(":(\\d{1,5}|_[\\w.-]{1,64})$");

    private Addresses() {}

    /** Returns the address without any port, or null if the text is none. */
    public static @Nullable InetAddress parse(String text) {
        String unzoned = ZONE.matcher(text).replaceFirst("");
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(unzoned);
        return address != null ? address : NetUtil.createInetAddressFromIpAddressString(withoutPort(unzoned));
    }

    /** Returns a socket's address without its port, or null if it is no IP socket. */
    public static @Nullable String of(@Nullable SocketAddress socket) {
        if (!(socket instanceof InetSocketAddress inet)) {
            return null;
        }
        return inet.isUnresolved() ? inet.getHostString() : inet.getAddress().getHostAddress();
    }

    /** Returns one spelling for each address. */
    static String plain(String text) {
        if (text.indexOf(':') < 0) {
            return text;
        }
        InetAddress address = parse(text);
        return address == null ? withoutPort(text) : NetUtil.toAddressString(address);
    }

    /** One IPv6 caller owns at least a /64, so that is what identifies it. */
    static String group(String text) {
        InetAddress address = text.indexOf(':') < 0 ? null : parse(text);
        if (!(address instanceof Inet6Address)) {
            return plain(text);
        }
        byte[] bytes = address.getAddress();
        Arrays.fill(bytes, 8, 16, (byte) 0);
        return NetUtil.bytesToIpAddress(bytes) + "/64";
    }

    public static boolean isIn(@Nullable InetAddress address, List<Network> networks) {
        return address != null && networks.stream().anyMatch(network -> network.contains(address));
    }

    private static String withoutPort(String text) {
        // Spring's ForwardedHeaderFilter takes an address with a port for IPv6, and puts brackets around both.
        boolean bracketed = text.startsWith("[") && text.endsWith("]");
        return PORT.matcher(bracketed ? text.substring(1, text.length() - 1) : text)
                .replaceFirst("");
    }
}
