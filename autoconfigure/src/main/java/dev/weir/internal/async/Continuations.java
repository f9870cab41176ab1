package dev.weir.internal.async;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.Classpath;
import io.micrometer.context.ContextSnapshotFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.context.i18n.SimpleTimeZoneAwareLocaleContext;
import org.springframework.core.task.TaskDecorator;
import org.springframework.security.concurrent.DelegatingSecurityContextRunnable;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/**
 * Runs users' code after an asynchronous step, so that it never runs on the thread that talks to Redis.
 *
 * <p>Weir's threads get the caller's request, locale and security context, the thread-locals that are registered with
 * Micrometer's context propagation, and whatever the application's {@link TaskDecorator} beans carry. They do not get
 * its transaction. A decorator's {@code Runnable} may run several times for one call, and on several threads at once.
 */
public final class Continuations implements AutoCloseable {

    private static final ThreadLocal<Runnable> TASK = new ThreadLocal<>();

    private final GrowingPool pool = new GrowingPool("weir-async-");
    /** Runs expressions that block. They may wait for a call that needs {@link #pool}, so they must not fill it. */
    private final GrowingPool blocking = new GrowingPool("weir-expression-");

    private final List<TaskDecorator> carriers = new ArrayList<>();

    /** Carries who is calling: the servlet request, or else the caller of another protocol. */
    private final TaskDecorator callerCarrier;

    /** Takes the application's own decorators, which carry its thread-locals as they do for {@code @Async}. */
    public Continuations(List<TaskDecorator> decorators, TaskDecorator otherCallers) {
        boolean servlet = Classpath.has(
                "org.springframework.web.context.request.RequestContextHolder",
                "jakarta.servlet.http.HttpServletRequest");
        callerCarrier = servlet ? new RequestCarrier(otherCallers) : otherCallers;
        if (Classpath.has("org.springframework.security.concurrent.DelegatingSecurityContextRunnable")) {
            carriers.add(new SecurityCarrier());
        }
        if (Classpath.has("io.micrometer.context.ContextSnapshotFactory")) {
            carriers.add(new RegisteredCarrier());
        }
        carriers.addAll(decorators);
    }

    /**
     * Returns an executor that carries on for the calling thread: with its request and security context, and on a
     * thread that may block only if the calling thread may. It rejects a task when 100,000 are waiting.
     */
    public Executor capture() {
        if (Schedulers.isInNonBlockingThread()) {
            return task -> Schedulers.parallel().schedule(task);
        }
        return carrying(pool);
    }

    /**
     * Runs a step that may block: on this thread, unless that is an event loop. It then runs on a thread of Weir's,
     * with the thread-locals that Reactor propagates from the context, and the future completes as after
     * {@link #capture}.
     */
    public <T> CompletableFuture<T> offEventLoop(ContextView context, Supplier<T> step) {
        if (!Threads.isEventLoop()) {
            return Futures.start(() -> completedFuture(step.get()));
        }
        Mono<T> run = Mono.fromSupplier(step).subscribeOn(Schedulers.fromExecutor(carrying(blocking)));
        return Futures.handOver(run.contextWrite(context).toFuture(), this::capture);
    }

    private Executor carrying(Executor threads) {
        // A decorator reads its thread-locals when it wraps a task, which must be now, on the caller's thread. The real
        // tasks come later, so it wraps a stand-in that runs whichever is in TASK.
        Runnable carried = detach(callerCarrier.decorate(() -> TASK.get().run()));
        return task -> threads.execute(() -> {
            TASK.set(task);
            try {
                carried.run();
            } finally {
                TASK.remove();
            }
        });
    }

    /**
     * Gives the calling thread's context to a task that outlives its call. The request stays behind, as servers reuse
     * it.
     */
    public Runnable detach(Runnable task) {
        Runnable carried = task;
        for (TaskDecorator carrier : carriers) {
            carried = carrier.decorate(carried);
        }
        return carried;
    }

    @Override
    public void close() {
        pool.shutdown();
        blocking.shutdown();
    }

    private record RequestCarrier(TaskDecorator withoutRequest) implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current)) {
                return withoutRequest.decorate(task);
            }
            LocaleContext locale = new SimpleTimeZoneAwareLocaleContext(
                    LocaleContextHolder.getLocale(), LocaleContextHolder.getTimeZone());
            return () -> {
                // New attributes, because the caller's become inactive when its thread leaves the servlet.
                RequestContextHolder.setRequestAttributes(
                        new ServletRequestAttributes(current.getRequest(), current.getResponse()));
                LocaleContextHolder.setLocaleContext(locale);
                try {
                    task.run();
                } finally {
                    RequestContextHolder.resetRequestAttributes();
                    LocaleContextHolder.resetLocaleContext();
                }
            };
        }
    }

    /** Carries the thread-locals in Micrometer's {@code ContextRegistry}, but for those that end with the call. */
    private static final class RegisteredCarrier implements TaskDecorator {
        private final ContextSnapshotFactory snapshots = ContextSnapshotFactory.builder()
                .captureKeyPredicate(key -> !(key instanceof String name && holdsRequestOrCaller(name)))
                .build();

        private static boolean holdsRequestOrCaller(String key) {
            return key.startsWith("org.springframework.web.") || key.startsWith("dev.weir.");
        }

        @Override
        public Runnable decorate(Runnable task) {
            return snapshots.captureAll().wrap(task);
        }
    }

    private static final class SecurityCarrier implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            SecurityContext context = SecurityContextHolder.getContext();
            // A new wrapper for each run: a wrapper is not thread-safe, and a batch's steps run side by side.
            return () -> new DelegatingSecurityContextRunnable(task, context).run();
        }
    }
}
