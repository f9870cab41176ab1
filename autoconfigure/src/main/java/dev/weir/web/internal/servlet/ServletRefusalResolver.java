package dev.weir.web.internal.servlet;

import dev.weir.limit.internal.decision.Refusal;
import dev.weir.web.internal.ApplicationHandlers;
import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.servlet.ServletLimitFilter.ServletRefusals;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;

/** Answers a refusal in Spring MVC before a catch-all {@code @ExceptionHandler} can. */
public record ServletRefusalResolver(
        HttpSupport http, ApplicationHandlers handlers, ObjectProvider<HandlerExceptionResolverComposite> mvcResolvers)
        implements HandlerExceptionResolver, ServletRefusals, Ordered {

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception ex) {
        ServletReply.failed(request, ex);
        Refusal refusal = Refusal.of(ex);
        if (refusal == null || response.isCommitted() || handlers.claim(refusal, handler)) {
            return null;
        }
        try {
            RefusalWriter.write(refusal, ServletReply.of(request, response, http), request, response);
        } catch (IOException gone) {
            LogFactory.getLog(ServletRefusalResolver.class).debug("The caller left before its refusal", gone);
        }
        return new ModelAndView();
    }

    @Override
    public boolean answeredByApplication(HttpServletRequest request, HttpServletResponse response, Refusal refusal) {
        // A view cannot be rendered from a filter.
        return handlers.claim(refusal, null)
                && mvcResolvers.stream()
                        .map(resolver -> resolver.resolveException(request, response, null, refusal.exception()))
                        .anyMatch(answer -> answer != null && answer.isEmpty());
    }

    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE + 1;
    }
}
