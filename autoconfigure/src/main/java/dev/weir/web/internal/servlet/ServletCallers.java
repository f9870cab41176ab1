package dev.weir.web.internal.servlet;

import dev.weir.Caller;
import dev.weir.internal.caller.BuiltInResolver;
import dev.weir.web.internal.HttpSupport;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Finds the caller of the servlet request that the current thread serves. */
public record ServletCallers(HttpSupport http) implements BuiltInResolver {

    @Override
    public @Nullable Caller currentCaller() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes)) {
            return null;
        }
        HttpServletRequest request = attributes.getRequest();
        try {
            return ServletReply.of(request, attributes.getResponse(), http).caller(request);
        } catch (IllegalStateException recycled) {
            // A background task has outlived the request that started it.
            return null;
        }
    }
}
