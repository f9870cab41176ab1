package dev.weir.protocols.internal.client;

import dev.weir.internal.aop.Call;
import dev.weir.internal.caller.CallerView;
import dev.weir.internal.caller.Callers;
import dev.weir.limit.internal.admission.DefaultAdmission;
import dev.weir.limit.internal.admission.VendorResponses;
import dev.weir.web.internal.Checkpoint;
import dev.weir.web.internal.HttpReply;
import dev.weir.web.internal.PathRules;
import dev.weir.web.internal.reactive.ReactiveReply;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Applies {@code urls} to each request of a {@code WebClient}, and so to each subscription. */
@SuppressWarnings("FutureReturnValueIgnored") // Ending a call never fails.
public record LimitExchangeFilter(Supplier<OutgoingLimits> limits) implements ExchangeFilterFunction {

    /**
     * The request attribute with the caller of the thread that made the request. A retry subscribes on an event loop.
     */
    private static final String MADE_BY = LimitExchangeFilter.class.getName();

    /** Makes this the last filter, so that it sees each attempt of one that retries. */
    public WebClient.Builder addTo(WebClient.Builder builder) {
        return builder.filters(all -> {
            if (!all.removeIf(LimitExchangeFilter.class::isInstance)) {
                builder.defaultRequest(this::noteCaller);
            }
            all.add(this);
        });
    }

    private void noteCaller(WebClient.RequestHeadersSpec<?> request) {
        CallerView caller = limits.get().rules().useCallerAt(Checkpoint.OUTGOING)
                ? limits.get().callers().current()
                : null;
        if (caller != null) {
            request.attribute(MADE_BY, caller);
        }
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        OutgoingLimits outgoing = limits.get();
        PathRules.Matches matches = OutgoingRequest.match(outgoing.rules(), request.method(), request.url());
        if (matches.isEmpty()) {
            return next.exchange(request);
        }
        Callers callers = outgoing.callers();
        CallerView ofThread = Optional.ofNullable(callers.current())
                .orElse((CallerView) request.attributes().get(MADE_BY));
        return Mono.deferContextual(context -> {
                    CallerView known = callers.view(new OutgoingRequest(
                            request.method(), request.url(), request.headers(), callers.in(context, ofThread)));
                    return (matches.useIdentity() ? callers.identify(context, known) : Mono.just(known))
                            .flatMap(caller -> Mono.fromFuture(outgoing.limits()
                                    .admit(
                                            matches.calls(caller, context),
                                            outgoing.continuations().capture(),
                                            DefaultAdmission::orThrow)));
                })
                .flatMap(admission -> send(admission, request, next));
    }

    private static Mono<ClientResponse> send(DefaultAdmission admission, ClientRequest request, ExchangeFunction next) {
        AtomicBoolean answered = new AtomicBoolean();
        return Mono.defer(() -> next.exchange(request))
                .flatMap(response -> received(admission, response))
                .doOnNext(response -> answered.set(true))
                .onErrorResume(failure ->
                        ReactiveReply.after(admission.finish(null, null)).then(Mono.error(failure)))
                .doFinally(signal -> {
                    if (!answered.get()) {
                        admission.finish(null, null);
                    }
                });
    }

    /** A permit lasts until the body has ended. */
    private static Mono<ClientResponse> received(DefaultAdmission admission, ClientResponse response) {
        HttpHeaders headers = response.headers().asHttpHeaders();
        Call.Response result = HttpReply.response(response.statusCode(), headers);
        Mono<Void> paused = ReactiveReply.after(
                admission.settlement().pause(VendorResponses.pauseAskedBy(result.status(), headers)));
        Mono<Void> end = Mono.defer(() -> ReactiveReply.after(admission.finish(result, null)));
        if (!admission.decision().holdsPermit()) {
            return paused.then(end).thenReturn(response);
        }
        return paused.thenReturn(response.mutate()
                .body(body -> Flux.usingWhen(Mono.just(body), same -> body, same -> end))
                .build());
    }
}
