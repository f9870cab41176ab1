package dev.weir.web.internal.caller;

import dev.weir.internal.config.Network;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the client behind {@code weir.http.trusted-proxies}. Each proxy appends the address that it was called from, so the
 * rightmost one that is no proxy is true, and all to its left may be made up. Only one header is read, as a proxy that
 * writes one passes on whatever the client put in the other.
 *
 * @param standardHeader whether the proxies write RFC 7239's {@code Forwarded}, and not {@code X-Forwarded-For}
 */
public record TrustedProxies(List<Network> networks, boolean standardHeader) {

    private static final Pattern FOR = Pattern.compile("(?i)(?:^|;)\\s*for=\"?([^;\"]*)");

    public boolean isEmpty() {
        return networks.isEmpty();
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
            int comma = hops.lastIndexOf(',', end - 1);
            String hop = hops.substring(comma + 1, end).strip();
            if (!hop.isEmpty()) {
                client = standardHeader ? forwardedFor(hop) : hop;
            }
            end = comma;
        }
        return client;
    }

    private static String forwardedFor(String element) {
        Matcher found = FOR.matcher(element);
        return found.find() ? found.group(1).strip() : "unknown";
    }
}
