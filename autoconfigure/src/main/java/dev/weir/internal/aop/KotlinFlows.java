package dev.weir.internal.aop;

import java.util.Optional;
import java.util.function.UnaryOperator;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.channels.BufferOverflow;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.ReactorContext;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveTypeDescriptor;
import reactor.core.publisher.Flux;
import reactor.util.context.ContextView;

/**
 * Adapts a {@code Flow} to a {@code Flux} and back. With Spring's own adapter, the flow would lose its collector's
 * coroutine context, run 64 elements ahead of it, and fail on a null. Here each element travels in an {@code Optional}.
 */
final class KotlinFlows {

    static final ReactiveAdapter ADAPTER = new ReactiveAdapter(
            ReactiveTypeDescriptor.multiValue(Flow.class, FlowKt::emptyFlow),
            flow -> toFlux((Flow<?>) flow),
            KotlinFlows::toFlow);

    private KotlinFlows() {}

    /** Returns the context of the coroutine that collects. */
    static CoroutineContext coroutineContext(ContextView subscription) {
        return subscription.<CoroutineContext>getOrEmpty(CoroutineContext.class).orElse(EmptyCoroutineContext.INSTANCE);
    }

    private static Flux<Object> toFlux(Flow<?> flow) {
        return Flux.deferContextual(subscription -> ReactiveFlowKt.asPublisher(
                map(flow, Optional::ofNullable),
                coroutineContext(subscription).plus(new ReactorContext(subscription))));
    }

    private static Flow<Object> toFlow(Publisher<?> elements) {
        return (collector, continuation) -> {
            // Cancellation travels as that of the subscription, so the job stays behind.
            CoroutineContext context = continuation.getContext().minusKey(Job.Key);
            Flow<?> flow = ReactiveFlowKt.asFlow(
                    Flux.from(elements).contextWrite(reactor -> reactor.put(CoroutineContext.class, context)));
            return map(FlowKt.buffer(flow, 0, BufferOverflow.SUSPEND), element -> ((Optional<?>) element).orElse(null))
                    .collect(collector, continuation);
        };
    }

    private static Flow<Object> map(Flow<?> flow, UnaryOperator<@Nullable Object> convert) {
        return (collector, collected) ->
                flow.collect((element, emitted) -> collector.emit(convert.apply(element), emitted), collected);
    }
}
