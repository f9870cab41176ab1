package dev.weir.internal.async;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.context.i18n.SimpleTimeZoneAwareLocaleContext;
import org.springframework.core.task.TaskDecorator;
import org.springframework.security.concurrent.DelegatingSecurityContextRunnable;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import reactor.core.scheduler.Schedulers;

/** Runs users' code after an asynchronous step, so that it never runs on the thread that talks to Redis. */
public final class Continuations implements AutoCloseable {

    private static final ThreadLocal<Runnable> TASK = new ThreadLocal<>();

    private final GrowingPool pool = new GrowingPool("weir-async-");
    private final List<TaskDecorator> carriers = new ArrayList<>();

    /** Takes the application's own decorators, which carry its thread-locals as they do for {@code @Async}. */
    public Continuations(List<TaskDecorator> decorators) {
        ClassLoader loader = getClass().getClassLoader();
        if (ClassUtils.isPresent("org.springframework.web.context.request.RequestContextHolder", loader)
                && ClassUtils.isPresent("jakarta.servlet.http.HttpServletRequest", loader)) {
            carriers.add(new RequestCarrier());
        }
        if (ClassUtils.isPresent("org.springframework.security.concurrent.DelegatingSecurityContextRunnable", loader)) {
            carriers.add(new SecurityCarrier());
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

    /** Gives the calling thread's context to a task that outlives its call. The request stays behind, as servers reuse it. */
    public Runnable detach(Runnable task) {
        Runnable carried = task;
        for (TaskDecorator carrier : carriers) {
            carried = carrier instanceof RequestCarrier ? carried : carrier.decorate(carried);
        }
        return carried;
    }

    @Override
    public void close() {
        pool.shutdown();
    }

    private static final class RequestCarrier implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current)) {
                return task;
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

    private static final class SecurityCarrier implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            SecurityContext context = SecurityContextHolder.getContext();
            // A new wrapper for each run: a wrapper is not thread-safe, and a batch's steps run side by side.
            return () -> new DelegatingSecurityContextRunnable(task, context).run();
        }
    }
}
