package dev.weir.web.internal;

import dev.weir.limit.internal.decision.CallDecision;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.security.Principal;
import org.jspecify.annotations.Nullable;

/**
 * What limits add to one servlet response. A response is not thread-safe, so headers from a decision on another thread
 * are set only when the body is about to be written.
 */
final class ServletReply {

    private static final String ATTRIBUTE = ServletReply.class.getName();

    private final LimitHeaders headers = new LimitHeaders();
    private final @Nullable HttpServletResponse response;
    private volatile @Nullable Thread owner = Thread.currentThread();

    private volatile @Nullable HttpServletRequest innermost;

    private ServletReply(@Nullable HttpServletResponse response) {
        this.response = response;
    }

    static ServletReply of(HttpServletRequest request, @Nullable HttpServletResponse response) {
        if (request.getAttribute(ATTRIBUTE) instanceof ServletReply known) {
            return known;
        }
        ServletReply reply = new ServletReply(response);
        request.setAttribute(ATTRIBUTE, reply);
        return reply;
    }

    void add(CallDecision decision) {
        headers.add(decision);
        if (Thread.currentThread().equals(owner)) {
            writeHeaders();
        }
    }

    /** Starts a dispatch on this thread, and returns the response to pass on. */
    HttpServletResponse enter(HttpServletRequest request, HttpServletResponse dispatched) {
        innermost = request;
        owner = Thread.currentThread();
        writeHeaders();
        return new HttpServletResponseWrapper(dispatched) {
            @Override
            public ServletOutputStream getOutputStream() throws IOException {
                writeHeaders();
                return super.getOutputStream();
            }

            @Override
            public PrintWriter getWriter() throws IOException {
                writeHeaders();
                return super.getWriter();
            }

            @Override
            public void flushBuffer() throws IOException {
                writeHeaders();
                super.flushBuffer();
            }
        };
    }

    /** Until a request reaches Spring MVC, only the one that Spring Security passed on knows who signed in. */
    @Nullable
    Principal principal(HttpServletRequest request) {
        Principal principal = request.getUserPrincipal();
        HttpServletRequest secured = innermost;
        return principal != null || secured == null ? principal : secured.getUserPrincipal();
    }

    void leave() {
        owner = null;
    }

    void refuse(Refusal refusal, HttpServletResponse target) throws IOException {
        byte[] body = refusal.body();
        target.resetBuffer();
        target.setStatus(refusal.status().value());
        refusal.writeHeaders(headers, target::setHeader);
        target.setContentLength(body.length);
        target.getOutputStream().write(body);
    }

    private void writeHeaders() {
        if (response != null) {
            headers.write(response::setHeader);
        }
    }
}
