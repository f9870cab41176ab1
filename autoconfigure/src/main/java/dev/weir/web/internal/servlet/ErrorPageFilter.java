package dev.weir.web.internal.servlet;

import dev.weir.limit.internal.decision.Refusal;
import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.RefusalResponse;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.HttpHeaders;
import org.springframework.web.util.ContentCachingResponseWrapper;

/**
 * Keeps a refusal a refusal where Spring Security guards the error page. A caller who may not see that page would get a
 * 401 or the login form, and gets the problem body instead. It runs ahead of Spring Security, on error dispatches only.
 */
public record ErrorPageFilter(HttpSupport http) implements Filter {

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (!(request.getAttribute(RefusalWriter.REFUSAL) instanceof Refusal refusal)) {
            chain.doFilter(request, response);
            return;
        }
        HttpServletResponse target = (HttpServletResponse) response;
        Page page = new Page(target, new RefusalResponse(refusal).status().value());
        chain.doFilter(request, page);
        if (!page.denied) {
            page.copyBodyToResponse();
        } else if (!target.isCommitted()) {
            ServletReply reply = ServletReply.of((HttpServletRequest) request, target, http);
            target.setHeader(HttpHeaders.WWW_AUTHENTICATE, null);
            RefusalWriter.writeProblem(refusal, reply, target);
        }
    }

    /** Holds the page back, and notes an attempt to answer with something else. */
    private static final class Page extends ContentCachingResponseWrapper {
        private final int status;
        boolean denied;

        Page(HttpServletResponse response, int status) {
            super(response);
            this.status = status;
        }

        @Override
        public void setStatus(int other) {
            denied |= other != status;
        }

        @Override
        public void sendError(int other) {
            denied = true;
        }

        @Override
        public void sendError(int other, String message) {
            denied = true;
        }

        @Override
        public void sendRedirect(String location) {
            denied = true;
        }
    }
}
