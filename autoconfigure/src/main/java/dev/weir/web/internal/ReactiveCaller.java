package dev.weir.web.internal;

import dev.weir.internal.aop.Caller;
import dev.weir.limit.internal.decision.CallDecision;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The caller of a WebFlux request. */
public final class ReactiveCaller implements Caller, CallDecision.Recipient {

    private static final String ATTRIBUTE = LimitHeaders.class.getName();

    private final ServerWebExchange exchange;
    private final @Nullable String name;
    private final LimitHeaders headers;

    ReactiveCaller(ServerWebExchange exchange, @Nullable String name) {
        this.exchange = exchange;
        this.name = name;
        this.headers = (LimitHeaders) exchange.getAttributes().computeIfAbsent(ATTRIBUTE, attribute -> {
            LimitHeaders created = new LimitHeaders();
            ServerHttpResponse response = exchange.getResponse();
            response.beforeCommit(() -> Mono.fromRunnable(() -> created.write(response.getHeaders()::set)));
            return created;
        });
    }

    @Override
    public @Nullable String ip() {
        InetSocketAddress remote = exchange.getRequest().getRemoteAddress();
        if (remote == null) {
            return null;
        }
        return Addresses.group(
                remote.isUnresolved()
                        ? remote.getHostString()
                        : remote.getAddress().getHostAddress());
    }

    @Override
    public @Nullable String name() {
        return name;
    }

    @Override
    public @Nullable String header(String header) {
        return exchange.getRequest().getHeaders().getFirst(header);
    }

    @Override
    public @Nullable String param(String parameter) {
        return exchange.getRequest().getQueryParams().getFirst(parameter);
    }

    @Override
    public void receive(CallDecision decision) {
        headers.add(decision);
    }

    Mono<Void> refuse(Refusal refusal) {
        ServerHttpResponse response = exchange.getResponse();
        response.setStatusCode(refusal.status());
        refusal.writeHeaders(headers, response.getHeaders()::set);
        return response.writeWith(
                Mono.fromSupplier(() -> response.bufferFactory().wrap(refusal.body())));
    }
}
