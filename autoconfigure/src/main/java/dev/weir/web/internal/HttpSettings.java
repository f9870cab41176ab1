package dev.weir.web.internal;

import dev.weir.internal.config.Names;
import dev.weir.internal.config.Network;
import dev.weir.internal.config.Problems;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The properties under {@code weir.http}. Null means unset.
 *
 * @param headers Which rate-limit headers replies carry: ietf, legacy (X-RateLimit-*), both, or none. Defaults to ietf.
 * @param trustedProxies Addresses and networks of your proxies, such as 10.0.0.0/8. Behind them, caller.ip is the rightmost forwarded address that is not one of them. Where forwarded headers are honoured, defaults to the private and loopback networks.
 */
public record HttpSettings(
        @Nullable List<String> headers, @Nullable List<String> trustedProxies) {

    /** A family of response headers. */
    public enum HeaderStyle {
        IETF,
        LEGACY
    }

    public Set<HeaderStyle> headerStyles(Problems problems) {
        Set<HeaderStyle> styles = EnumSet.noneOf(HeaderStyle.class);
        List<String> typed = Objects.requireNonNullElse(headers, List.of("ietf"));
        for (String style : typed) {
            switch (style.strip().toLowerCase(Locale.ROOT)) {
                case "ietf" -> styles.add(HeaderStyle.IETF);
                case "legacy" -> styles.add(HeaderStyle.LEGACY);
                case "both" -> styles.addAll(EnumSet.allOf(HeaderStyle.class));
                case "none" -> {
                    if (typed.size() > 1) {
                        problems.add(
                                "weir.http.headers", "none does not go with other values. Remove it, or the others");
                    }
                }
                default ->
                    problems.add(
                            "weir.http.headers",
                            "'" + Names.printable(style) + "' is not one of ietf, legacy, both or none");
            }
        }
        return styles;
    }

    public List<Network> proxyNetworks(Problems problems) {
        return Objects.requireNonNullElse(trustedProxies, List.<String>of()).stream()
                .map(text -> problems.<List<Network>>attempt("weir.http.trusted-proxies", () -> Network.of(text)))
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .toList();
    }
}
