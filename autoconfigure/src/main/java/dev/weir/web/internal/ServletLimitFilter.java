package dev.weir.web.internal;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import org.springframework.core.Ordered;
import org.springframework.http.server.RequestPath;
import org.springframework.web.cors.CorsUtils;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Applies path rules, and answers a refusal that no controller did, such as one from a login filter. One runs ahead of
 * Spring Security, and one behind it.
 */
public final class ServletLimitFilter extends OncePerRequestFilter implements Ordered {

    /** Lets the application answer a refusal that came before any controller. */
    public interface ServletRefusals {

        /** Returns whether it did. */
        boolean answeredByApplication(
                HttpServletRequest request, HttpServletResponse response, RuntimeException refusal);
    }

    private final PathRules rules;
    private final Admissions admissions;
    private final ServletRefusals refusals;
    private final int order;

    public ServletLimitFilter(PathRules rules, Admissions admissions, ServletRefusals refusals, int order) {
        this.refusals = refusals;
        this.rules = rules;
        this.admissions = admissions;
        this.order = order;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        ServletReply reply = ServletReply.of(request, response);
        HttpServletResponse passedOn = reply.enter(request, response);
        try {
            if (!rules.isEmpty()
                    && request.getDispatcherType() == DispatcherType.REQUEST
                    && !CorsUtils.isPreFlightRequest(request)) {
                applyRules(request, reply);
            }
            chain.doFilter(request, passedOn);
        } catch (ServletException | RuntimeException ex) {
            Refusal refusal = Refusal.of(ex instanceof ServletException && ex.getCause() != null ? ex.getCause() : ex);
            if (refusal == null || response.isCommitted()) {
                throw ex;
            }
            if (!refusals.answeredByApplication(request, response, refusal.exception())) {
                reply.refuse(refusal, response);
            }
        } finally {
            reply.leave();
        }
    }

    private void applyRules(HttpServletRequest request, ServletReply reply) {
        RequestPath path = RequestPath.parse(request.getRequestURI(), request.getContextPath());
        List<PermitRequest> requests =
                rules.requests(request.getMethod(), path.pathWithinApplication(), new ServletCaller(request, reply));
        if (!requests.isEmpty()) {
            CallDecision decision = admissions.admitBlocking(requests);
            reply.add(decision);
            if (!decision.allowed()) {
                throw decision.toException();
            }
        }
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
