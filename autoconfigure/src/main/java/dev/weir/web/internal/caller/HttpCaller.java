package dev.weir.web.internal.caller;

import dev.weir.internal.aop.Caller;
import dev.weir.internal.config.Network;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.engine.HttpReply;
import dev.weir.limit.internal.engine.RequestCharges;
import java.net.InetAddress;
import java.security.Principal;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The caller of an HTTP request, whose reply hears of each decision. */
public final class HttpCaller implements Caller, HttpReply {

    private final RequestView request;
    private final HttpReply reply;
    private final Identities identities;
    private final @Nullable Map<String, String> ruleVariables;

    public HttpCaller(RequestView request, HttpReply reply, Identities identities) {
        this(request, reply, identities, null);
    }

    private HttpCaller(
            RequestView request, HttpReply reply, Identities identities, @Nullable Map<String, String> ruleVariables) {
        this.request = request;
        this.reply = reply;
        this.identities = identities;
        this.ruleVariables = ruleVariables;
    }

    /** Returns this caller for a path rule, whose variables come from its own pattern. */
    public HttpCaller withPathVariables(Map<String, String> variables) {
        return new HttpCaller(request, reply, identities, variables);
    }

    public RequestView request() {
        return request;
    }

    @Override
    public @Nullable String ip() {
        String client = request.clientAddress();
        return client == null ? null : Addresses.group(client);
    }

    @Override
    public @Nullable String address() {
        String client = request.clientAddress();
        return client == null ? null : Addresses.plain(client);
    }

    @Override
    public boolean in(String... networks) {
        String client = request.clientAddress();
        InetAddress address = client == null ? null : Addresses.parse(client);
        return Arrays.stream(networks).anyMatch(text -> Addresses.isIn(address, Network.of(text)));
    }

    @Override
    public String method() {
        return request.method();
    }

    @Override
    public String path() {
        return RequestPaths.text(request.path());
    }

    @Override
    public @Nullable String pathVariable(String name) {
        Map<String, String> variables = ruleVariables != null ? ruleVariables : request.pathVariables();
        return variables == null ? null : variables.get(name);
    }

    @Override
    public @Nullable String header(String name) {
        return request.header(name);
    }

    @Override
    public @Nullable String param(String name) {
        return request.param(name);
    }

    @Override
    public @Nullable String name() {
        Principal principal = request.principal();
        return principal == null ? null : principal.getName();
    }

    @Override
    public @Nullable Object claim(String name) {
        Principal principal = request.principal();
        return principal == null ? null : identities.claim(principal, name);
    }

    @Override
    public boolean hasRole(String role) {
        Principal principal = request.principal();
        return principal != null && identities.hasRole(principal, role, request::isUserInRole);
    }

    /** Reads the principal now, because Spring Security keeps it in a thread-local. */
    @Override
    public Caller withIdentity() {
        request.principal();
        return this;
    }

    @Override
    public void receive(CallDecision decision) {
        reply.receive(decision);
    }

    @Override
    public RequestCharges charges() {
        return reply.charges();
    }

    @Override
    public boolean hasEnded() {
        return reply.hasEnded();
    }

    @Override
    public boolean whenResponseEnds(Supplier<CompletableFuture<?>> action) {
        return reply.whenResponseEnds(action);
    }
}
