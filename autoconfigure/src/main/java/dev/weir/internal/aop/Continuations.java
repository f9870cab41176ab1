package dev.weir.internal.aop;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.security.concurrent.DelegatingSecurityContextRunnable;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import reactor.core.scheduler.Schedulers;

/** Runs users' code after an asynchronous step, so that it never runs on the thread that talks to Redis. */
public final class Continuations implements AutoCloseable {

    private static final int THREADS = 64;
    private static final int QUEUED = 100_000;
    private static final ThreadLocal<Runnable> TASK = new ThreadLocal<>();

    private final ThreadPoolExecutor pool;
    private final List<TaskDecorator> carriers = new ArrayList<>();

    /** Takes the application's own decorator, if any, which carries its thread-locals as it does for {@code @Async}. */
    public Continuations(@Nullable TaskDecorator decorator) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("weir-async-");
        threads.setDaemon(true);
        pool = new ThreadPoolExecutor(
                THREADS, THREADS, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(QUEUED), threads);
        pool.allowCoreThreadTimeOut(true);
        ClassLoader loader = getClass().getClassLoader();
        if (ClassUtils.isPresent("org.springframework.web.context.request.RequestContextHolder", loader)) {
            carriers.add(new RequestCarrier());
        }
        if (ClassUtils.isPresent("org.springframework.security.concurrent.DelegatingSecurityContextRunnable", loader)) {
            carriers.add(new SecurityCarrier());
        }
        if (decorator != null) {
            carriers.add(decorator);
        }
    }

    /**
     * Returns an executor that carries on for the calling thread: with its request and security context, and on a
     * thread that may block only if the calling thread may. It rejects a task when 100,000 are waiting.
     */
    public Executor capture() {
        if (Schedulers.isInNonBlockingThread()) {
            return task -> Schedulers.parallel().schedule(task);
        }
        // Decorators read the context now, before the task is known.
        Runnable inContext = () -> TASK.get().run();
        for (TaskDecorator carrier : carriers) {
            inContext = carrier.decorate(inContext);
        }
        Runnable carried = inContext;
        return task -> pool.execute(() -> {
            TASK.set(task);
            try {
                carried.run();
            } finally {
                TASK.remove();
            }
        });
    }

    @Override
    public void close() {
        pool.shutdown();
    }

    private static final class RequestCarrier implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            RequestAttributes request = RequestContextHolder.getRequestAttributes();
            return () -> {
                RequestContextHolder.setRequestAttributes(request);
                try {
                    task.run();
                } finally {
                    RequestContextHolder.resetRequestAttributes();
                }
            };
        }
    }

    private static final class SecurityCarrier implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            return new DelegatingSecurityContextRunnable(task);
        }
    }
}
