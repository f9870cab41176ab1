package dev.weir.web.internal;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Gives {@code caller.ip}. One IPv6 caller owns at least a /64, so that is what identifies it. */
final class Addresses {

    private Addresses() {}

    /** Never asks DNS: text that is no address, as a forwarded header may give, stays as it is. */
    static @Nullable String group(@Nullable String address) {
        if (address == null || address.indexOf(':') < 0) {
            return address;
        }
        InetAddress parsed = NetUtil.createInetAddressFromIpAddressString(address.replaceFirst("%[^\\]]*", ""));
        if (parsed == null) {
            return address;
        }
        byte[] bytes = parsed.getAddress();
        if (bytes.length == 4) {
            return parsed.getHostAddress();
        }
        Arrays.fill(bytes, 8, 16, (byte) 0);
        return NetUtil.bytesToIpAddress(bytes) + "/64";
    }
}
