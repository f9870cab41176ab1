package dev.weir.cache.internal.spring;

import java.util.concurrent.Executor;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.util.context.Context;

/**
 * Stands between Spring's operators and others in a reactive stream. Signals that go up, such as a request, run through
 * one executor, and those that go down through another. The executors set the thread's current {@code CacheCall}.
 */
final class Boundary extends FluxOperator<Object, Object> {
    private final Executor upstream;
    private final Executor downstream;

    /** Takes executors that run a task at once. */
    Boundary(Publisher<Object> source, Executor upstream, Executor downstream) {
        super(Flux.from(source));
        this.upstream = upstream;
        this.downstream = downstream;
    }

    @Override
    public void subscribe(CoreSubscriber<? super Object> actual) {
        upstream.execute(() -> source.subscribe(new Crossing(actual)));
    }

    private final class Crossing implements CoreSubscriber<Object> {
        private final CoreSubscriber<? super Object> actual;

        Crossing(CoreSubscriber<? super Object> actual) {
            this.actual = actual;
        }

        @Override
        public Context currentContext() {
            return actual.currentContext();
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            downstream.execute(() -> actual.onSubscribe(new Subscription() {
                @Override
                public void request(long count) {
                    upstream.execute(() -> subscription.request(count));
                }

                @Override
                public void cancel() {
                    upstream.execute(subscription::cancel);
                }
            }));
        }

        @Override
        public void onNext(Object value) {
            downstream.execute(() -> actual.onNext(value));
        }

        @Override
        public void onError(Throwable error) {
            downstream.execute(() -> actual.onError(error));
        }

        @Override
        public void onComplete() {
            downstream.execute(actual::onComplete);
        }
    }
}
