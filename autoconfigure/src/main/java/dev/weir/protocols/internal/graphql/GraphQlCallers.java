package dev.weir.protocols.internal.graphql;

import dev.weir.Caller;
import dev.weir.CallerResolver;
import dev.weir.internal.caller.CallerView;
import dev.weir.internal.caller.Callers;
import dev.weir.internal.caller.ThreadCaller;
import dev.weir.web.internal.HttpReply;
import dev.weir.web.internal.caller.Handshake;
import io.micrometer.context.ContextRegistry;
import org.springframework.core.Ordered;
import org.springframework.graphql.server.WebGraphQlInterceptor;
import org.springframework.graphql.server.WebGraphQlRequest;
import org.springframework.graphql.server.WebGraphQlResponse;
import org.springframework.graphql.server.WebSocketGraphQlRequest;
import org.springframework.graphql.server.WebSocketSessionInfo;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Gives each data fetcher its caller, on whichever thread it runs. It is the last interceptor, so that it sees
 * a user whom another has signed in, as from a WebSocket's {@code connection_init}.
 */
public record GraphQlCallers(Callers callers) implements WebGraphQlInterceptor, Ordered {

    /** Spring for GraphQL puts what the context has under this key in the data fetcher's thread. */
    private static final String ON_THREAD = GraphQlCallers.class.getName();

    public GraphQlCallers {
        ContextRegistry.getInstance()
                .registerThreadLocalAccessor(
                        ON_THREAD, ThreadCaller::get, ThreadCaller::set, () -> ThreadCaller.set(null));
    }

    @Override
    public Mono<WebGraphQlResponse> intercept(WebGraphQlRequest request, Chain chain) {
        return Mono.deferContextual(
                        context -> callerOf(request, context).flatMap(caller -> callers.identify(context, caller)))
                .map(caller -> Context.of(Caller.class, caller, ON_THREAD, caller))
                .defaultIfEmpty(Context.empty())
                .flatMap(withCaller -> chain.next(request).contextWrite(withCaller));
    }

    private Mono<CallerView> callerOf(WebGraphQlRequest request, ContextView context) {
        if (request instanceof WebSocketGraphQlRequest message) {
            WebSocketSessionInfo session = message.getSessionInfo();
            Object handshake =
                    context.getOrDefault(Handshake.KEY, session.getAttributes().get(Handshake.KEY));
            CallerView anonymous = callers.withoutIdentity((Handshake) handshake);
            return session.getPrincipal().map(anonymous::with).defaultIfEmpty(anonymous);
        }
        Caller ofRequest = request.getAttributes().get(HttpReply.ATTRIBUTE) instanceof CallerResolver servlet
                ? servlet.currentCaller()
                : context.getOrDefault(Caller.class, null);
        return Mono.justOrEmpty(ofRequest).map(callers::view);
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }
}
