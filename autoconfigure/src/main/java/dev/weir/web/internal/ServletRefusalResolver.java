package dev.weir.web.internal;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** Answers a refusal in Spring MVC before a catch-all {@code @ExceptionHandler} can. */
public final class ServletRefusalResolver implements HandlerExceptionResolver, Ordered {

    private final ApplicationHandlers handlers;

    public ServletRefusalResolver(ApplicationHandlers handlers) {
        this.handlers = handlers;
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception ex) {
        Refusal refusal = Refusal.of(ex);
        if (refusal == null || response.isCommitted() || handlers.claim(refusal, handler)) {
            return null;
        }
        try {
            ServletReply.of(request, response).refuse(refusal, response);
        } catch (IOException gone) {
            LogFactory.getLog(ServletRefusalResolver.class).debug("The caller left before its refusal", gone);
        }
        return new ModelAndView();
    }

    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE + 1;
    }
}
