package dev.weir.protocols.internal.client;

import dev.weir.Caller;
import dev.weir.internal.caller.CallerView;
import dev.weir.web.internal.Checkpoint;
import dev.weir.web.internal.PathRules;
import dev.weir.web.internal.caller.RequestPaths;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.UriComponentsBuilder;
import org.springframework.web.util.UriUtils;

/**
 * The {@code caller} of a limit with URL patterns: the request that is about to be sent. What that lacks, such as an
 * address or a user, is taken from whoever called this application.
 */
record OutgoingRequest(
        HttpMethod httpMethod,
        URI url,
        HttpHeaders headers,
        @Nullable CallerView incoming) implements Caller {

    static PathRules.Matches match(PathRules rules, HttpMethod method, URI url) {
        return rules.match(Checkpoint.OUTGOING, PathRules.origin(url), method.name(), pathOf(url));
    }

    private static PathContainer pathOf(URI url) {
        return PathContainer.parsePath(Objects.requireNonNullElse(url.getRawPath(), ""));
    }

    @Override
    public @Nullable String address() {
        return incoming == null ? null : incoming.address();
    }

    @Override
    public @Nullable Principal principal() {
        return incoming == null ? null : incoming.principal();
    }

    @Override
    public boolean isUserInRole(String role) {
        return incoming != null && incoming.isUserInRole(role);
    }

    @Override
    public String method() {
        return httpMethod.name();
    }

    @Override
    public String path() {
        return RequestPaths.text(pathOf(url));
    }

    @Override
    public @Nullable String header(String name) {
        String own = headers.getFirst(name);
        return own != null || incoming == null ? own : incoming.header(name);
    }

    @Override
    public @Nullable String param(String name) {
        String own = UriComponentsBuilder.fromUri(url).build().getQueryParams().getFirst(name);
        return own != null
                ? UriUtils.decode(own, StandardCharsets.UTF_8)
                : incoming == null ? null : incoming.param(name);
    }
}
