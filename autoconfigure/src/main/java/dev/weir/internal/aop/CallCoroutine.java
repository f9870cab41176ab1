package dev.weir.internal.aop;

import dev.weir.internal.async.Futures;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.ThreadContextElement;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The coroutine that runs one call of a suspending function, or one collection of a {@code Flow}.
 *
 * <p>Weir's advice treats such a call as a subscription. This adds the two things that a subscription lacks: the
 * thread-locals of the caller's coroutine context, and a way to wait until cancelled work has stopped.
 */
final class CallCoroutine {

    private final CoroutineContext ofCaller;
    private final JobWatcher watcher = new JobWatcher();

    private CallCoroutine(CoroutineContext ofCaller) {
        this.ofCaller = ofCaller.minusKey(Job.Key);
    }

    static CallCoroutine ofContinuation(@Nullable Object[] arguments) {
        Continuation<?> caller = (Continuation<?>) Objects.requireNonNull(arguments[arguments.length - 1]);
        return new CallCoroutine(caller.getContext());
    }

    static CallCoroutine ofCollector(ContextView subscription) {
        return new CallCoroutine(KotlinFlows.coroutineContext(subscription));
    }

    /** Returns the last argument for a suspending function. Spring only reads its context, and never resumes it. */
    Object continuation() {
        CoroutineContext context = ofCaller.plus(watcher);
        return new Continuation<Object>() {
            @Override
            public CoroutineContext getContext() {
                return context;
            }

            @Override
            public void resumeWith(Object result) {
                throw new IllegalStateException("An advice must not resume a suspending function's continuation");
            }
        };
    }

    /** Returns the Reactor context from which {@link KotlinFlows} takes the coroutine context of the method's flow. */
    ContextView forFlow() {
        return Context.of(CoroutineContext.class, ofCaller.plus(watcher));
    }

    /**
     * Gives an executor's tasks the thread-locals of the caller's context, such as a tenant that a key or a scope
     * reads.
     */
    Executor carry(Executor executor) {
        return task -> executor.execute(ofCaller.<Runnable>fold(
                task,
                (inner, element) ->
                        element instanceof ThreadContextElement<?> local ? () -> runWith(local, inner) : inner));
    }

    private <S> void runWith(ThreadContextElement<S> local, Runnable task) {
        S before = local.updateThreadContext(ofCaller);
        try {
            task.run();
        } finally {
            local.restoreThreadContext(ofCaller, before);
        }
    }

    /**
     * Completes when the cancelled method has really stopped. It may be in a blocking write, which its permit must
     * still count and its invalidation must follow.
     */
    CompletableFuture<?> stopped() {
        if (!(watcher.first.compareAndExchange(null, JobWatcher.TOO_LATE) instanceof Job job)) {
            return Futures.DONE;
        }
        CompletableFuture<Boolean> stopped = new CompletableFuture<>();
        job.invokeOnCompletion(cause -> {
            stopped.complete(true);
            return Unit.INSTANCE;
        });
        return stopped;
    }

    /**
     * Finds the job of the method's coroutine, which Spring starts and does not return. Kotlin calls each
     * {@link ThreadContextElement} with the coroutine's context before it runs, and the job is in there.
     */
    private static final class JobWatcher extends AbstractCoroutineContextElement
            implements ThreadContextElement<Unit> {
        /** The call was cancelled and has ended before its coroutine began, so the method must not start any more. */
        static final Object TOO_LATE = new Object();

        /** The first job that was seen, which is the method's own, or {@link #TOO_LATE}. */
        final AtomicReference<@Nullable Object> first = new AtomicReference<>();

        /** Each has a key of its own, as a limit and a cache may both watch one call. */
        JobWatcher() {
            super(new CoroutineContext.Key<JobWatcher>() {});
        }

        @Override
        public Unit updateThreadContext(CoroutineContext context) {
            Job job = context.get(Job.Key);
            if (job != null && !(first.get() instanceof Job) && first.getAndSet(job) == TOO_LATE) {
                job.cancel(null);
            }
            return Unit.INSTANCE;
        }

        @Override
        public void restoreThreadContext(CoroutineContext context, Unit before) {}
    }
}
