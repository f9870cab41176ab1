package dev.weir.web.internal.servlet;

import dev.weir.limit.internal.decision.Refusal;
import dev.weir.web.internal.Checkpoint;
import dev.weir.web.internal.HttpSupport;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.core.Ordered;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Applies path rules, and answers a refusal that no controller did, such as one from a login filter. One runs ahead of
 * Spring Security and sees the response end, and one behind it.
 */
public final class ServletLimitFilter extends OncePerRequestFilter implements Ordered {

    /** Lets the application answer a refusal that came before any controller. */
    public interface ServletRefusals {

        /** Returns whether it did. */
        boolean answeredByApplication(HttpServletRequest request, HttpServletResponse response, Refusal refusal);
    }

    private final Checkpoint stage;
    private final boolean outermost;
    private final HttpSupport http;
    private final ServletCors cors;
    private final ServletRefusals refusals;
    private final int order;

    public ServletLimitFilter(
            Checkpoint stage, HttpSupport http, ServletCors cors, ServletRefusals refusals, int securityOrder) {
        this.stage = stage;
        this.outermost = stage == Checkpoint.BEFORE_SECURITY;
        this.http = http;
        this.cors = cors;
        this.refusals = refusals;
        this.order = outermost ? securityOrder - 1 : securityOrder + 1;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        ServletReply reply = ServletReply.of(request, response, http);
        boolean threw = true;
        try {
            admitAndPassOn(request, response, chain, reply);
            threw = false;
        } finally {
            reply.leave(request);
            if (outermost) {
                reply.endDispatch(request, threw);
            }
        }
    }

    private void admitAndPassOn(
            HttpServletRequest request, HttpServletResponse response, FilterChain chain, ServletReply reply)
            throws ServletException, IOException {
        HttpServletResponse passedOn = reply.enter(request, response);
        try {
            if (isFirstDispatch(request)) {
                reply.admit(stage, "", request, response);
            }
            chain.doFilter(request, passedOn);
        } catch (ServletException | RuntimeException ex) {
            Refusal refusal = Refusal.of(ex instanceof ServletException && ex.getCause() != null ? ex.getCause() : ex);
            if (refusal == null || response.isCommitted()) {
                throw ex;
            }

            cors.apply(request, response);
            if (!refusals.answeredByApplication(request, passedOn, refusal)) {
                RefusalWriter.write(refusal, reply, request, response);
            }
        }
    }

    /** A forward gets here only if it comes from a filter further out, as one that rewrites paths. */
    private static boolean isFirstDispatch(HttpServletRequest request) {
        return request.getDispatcherType() == DispatcherType.REQUEST
                || request.getDispatcherType() == DispatcherType.FORWARD;
    }

    @Override
    protected boolean shouldNotFilterAsyncDispatch() {
        return false;
    }

    @Override
    protected String getAlreadyFilteredAttributeName() {
        return getClass().getName() + order;
    }

    @Override
    public int getOrder() {
        return order;
    }
}
