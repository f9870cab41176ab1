package dev.weir.internal.caller;

import dev.weir.Caller;
import dev.weir.internal.config.Network;
import java.net.InetAddress;
import java.security.Principal;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What {@code caller} is in an expression.
 *
 * @param source what the protocol knows; null where there is only a security context
 * @param principal read when the call began, as Spring Security keeps it in a thread-local
 * @param variables those of a rule's own pattern
 */
public record CallerView(
        @Nullable Caller source, @Nullable Principal principal, Map<String, String> variables, Identities identities)
        implements Caller {

    public CallerView with(Principal user) {
        return new CallerView(source, user, variables, identities);
    }

    public CallerView with(Map<String, String> pathVariables) {
        return pathVariables.isEmpty() ? this : new CallerView(source, principal, pathVariables, identities);
    }

    /** Returns the address, with IPv6 grouped by /64. */
    public @Nullable String ip() {
        String client = part(Caller::address);
        return client == null ? null : Addresses.group(client);
    }

    @Override
    public @Nullable String address() {
        String client = part(Caller::address);
        return client == null ? null : Addresses.plain(client);
    }

    /** Returns whether the address lies in one of the networks, such as {@code 10.0.0.0/8}. */
    public boolean in(String... networks) {
        String client = part(Caller::address);
        InetAddress address = client == null ? null : Addresses.parse(client);
        return Arrays.stream(networks).anyMatch(text -> Addresses.isIn(address, Network.of(text)));
    }

    @Override
    public @Nullable String method() {
        return part(Caller::method);
    }

    @Override
    public @Nullable String path() {
        return part(Caller::path);
    }

    @Override
    public @Nullable String pathVariable(String name) {
        return variables.containsKey(name) ? variables.get(name) : part(caller -> caller.pathVariable(name));
    }

    @Override
    public @Nullable String header(String name) {
        return part(caller -> caller.header(name));
    }

    @Override
    public @Nullable String param(String name) {
        return part(caller -> caller.param(name));
    }

    /** Returns null for an anonymous caller. */
    public @Nullable String name() {
        return principal == null ? null : principal.getName();
    }

    public @Nullable Object claim(String name) {
        return principal == null ? null : identities.claim(principal, name);
    }

    public boolean hasRole(String role) {
        return principal != null && identities.hasRole(principal, role, this::isUserInRole);
    }

    @Override
    public boolean isUserInRole(String role) {
        return source != null && source.isUserInRole(role);
    }

    private @Nullable String part(Function<Caller, @Nullable String> part) {
        return source == null ? null : part.apply(source);
    }
}
