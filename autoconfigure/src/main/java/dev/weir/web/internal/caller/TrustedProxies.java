package dev.weir.web.internal.caller;

import dev.weir.internal.caller.Addresses;
import dev.weir.internal.config.Network;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Finds the client behind {@code weir.http.trusted-proxies}. Each proxy appends the address that it was called from, so
 * the rightmost one that is no proxy is true, and all to its left may be made up. Only one header is read, as a proxy
 * that writes one passes on whatever the client put in the other.
 *
 * @param standardHeader whether the proxies write RFC 7239's {@code Forwarded}, and not {@code X-Forwarded-For}
 */
public record TrustedProxies(List<Network> networks, boolean standardHeader) {

    /** Tomcat's default: the private, link-local and loopback networks. */
    private static final List<Network> INTERNAL = Network.of(
            "10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10, 169.254.0.0/16, 127.0.0.0/8, ::1, fc00::/7, fe80::/10");

    public boolean isEmpty() {
        return networks.isEmpty();
    }

    /**
     * Returns the proxies of an application that honours forwarded headers. If it has named none, they are the internal
     * ones.
     */
    public TrustedProxies orInternal() {
        return isEmpty() ? new TrustedProxies(INTERNAL, standardHeader) : this;
    }

    /**
     * Returns the client's address.
     *
     * @param peer the other end of the connection; null for a Unix socket, which only a local proxy can reach
     * @param headers gives the lines of a header as they came, before any framework has acted on it
     */
    public @Nullable String client(@Nullable String peer, Function<String, List<String>> headers) {
        String client = peer;
        String hops = String.join(",", headers.apply(standardHeader ? "Forwarded" : "X-Forwarded-For"));
        for (int end = hops.length();
                end > 0 && (client == null || Addresses.isIn(Addresses.parse(client), networks)); ) {
            int comma = standardHeader ? lastUnquoted(',', hops, end) : hops.lastIndexOf(',', end - 1);
            String hop = hops.substring(comma + 1, end).strip();
            if (!hop.isEmpty()) {
                client = standardHeader ? forwardedFor(hop) : hop;
            }
            end = comma;
        }
        return client;
    }

    private static String forwardedFor(String element) {
        for (int end = element.length(); end > 0; ) {
            int semicolon = lastUnquoted(';', element, end);
            String pair = element.substring(semicolon + 1, end).strip();
            if (StringUtils.startsWithIgnoreCase(pair, "for=")) {
                return pair.substring("for=".length()).replace("\"", "").strip();
            }
            end = semicolon;
        }
        return "unknown";
    }

    /**
     * Returns the index of the last separator before {@code end} that is not inside quotes, or -1. It reads from the
     * right, so that a quote which the client left open cannot swallow what a proxy has appended.
     */
    private static int lastUnquoted(char separator, String text, int end) {
        boolean quoted = false;
        for (int i = end - 1; i >= 0; i--) {
            if (text.charAt(i) == separator && !quoted) {
                return i;
            }
            if (text.charAt(i) == '"') {
                int start = i;
                while (start > 0 && text.charAt(start - 1) == '\\') {
                    start--;
                }
                boolean escaped = (i - start) % 2 == 1;
                quoted ^= !escaped;
            }
        }
        return -1;
    }
}
