package dev.weir.web.internal.servlet;

import dev.weir.Caller;
import dev.weir.CallerResolver;
import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.method.support.ModelAndViewContainer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Gives the coroutine of a {@code suspend} handler in Spring MVC its caller. The request is a thread-local there, which
 * the coroutine leaves behind when it first suspends.
 *
 * @param subscriber subscribes to the coroutine, which Spring has made a {@code Mono} or a {@code Flux}
 */
public record SuspendingHandlers(HandlerMethodReturnValueHandler subscriber, CallerResolver callers)
        implements HandlerMethodReturnValueHandler {

    @Override
    public boolean supportsReturnType(MethodParameter returnType) {
        Method method = returnType.getMethod();
        return method != null
                && KotlinDetector.isSuspendingFunction(method)
                && subscriber.supportsReturnType(returnType);
    }

    @Override
    public void handleReturnValue(
            @Nullable Object value, MethodParameter returnType, ModelAndViewContainer view, NativeWebRequest request)
            throws Exception {
        subscriber.handleReturnValue(withCaller(value), returnType, view, request);
    }

    /**
     * The caller is forgotten at the end, as a background refresh keeps the context and servers reuse a request.
     */
    private @Nullable Object withCaller(@Nullable Object coroutine) {
        AtomicReference<@Nullable Caller> caller = new AtomicReference<>(callers.currentCaller());
        Runnable forget = () -> caller.set(null);
        Context context = Context.of(CallerResolver.class, (CallerResolver) caller::get);
        if (coroutine instanceof Mono<?> mono) {
            return mono.doOnTerminate(forget).doOnCancel(forget).contextWrite(context);
        }
        return coroutine instanceof Flux<?> flux
                ? flux.doOnTerminate(forget).doOnCancel(forget).contextWrite(context)
                : coroutine;
    }
}
