package dev.weir.internal.aop;

import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** Continues an intercepted call on any thread, any number of times. The original must never be proceeded with. */
public final class Invocations {

    private Invocations() {}

    public static @Nullable Object proceed(MethodInvocation invocation) throws Throwable {
        return exposed(((ProxyMethodInvocation) invocation).invocableClone());
    }

    public static @Nullable Object proceed(MethodInvocation invocation, @Nullable Object[] arguments) throws Throwable {
        return exposed(((ProxyMethodInvocation) invocation).invocableClone(arguments));
    }

    /** AspectJ advice further in looks the invocation up in a thread-local. */
    private static @Nullable Object exposed(MethodInvocation invocation) throws Throwable {
        return ExposeInvocationInterceptor.INSTANCE.invoke(invocation);
    }
}
