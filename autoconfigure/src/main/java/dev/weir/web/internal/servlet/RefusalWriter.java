package dev.weir.web.internal.servlet;

import dev.weir.web.internal.Refusal;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;

/** Writes the reply to a refused servlet request: a problem body, or for a browser the application's error page. */
final class RefusalWriter {

    /** The request attribute with the refusal whose error page is being rendered. */
    static final String REFUSAL = Refusal.class.getName();

    private RefusalWriter() {}

    static void write(Refusal refusal, ServletReply reply, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        if (request.getDispatcherType() != DispatcherType.ERROR
                && Refusal.prefersHtml(Collections.list(request.getHeaders(HttpHeaders.ACCEPT)))) {
            request.setAttribute(REFUSAL, refusal);
            refusal.writeHeaders(reply.headers(), response::setHeader, response::getHeaders);
            response.sendError(refusal.status().value());
        } else {
            writeProblem(refusal, reply, response);
        }
    }

    static void writeProblem(Refusal refusal, ServletReply reply, HttpServletResponse response) throws IOException {
        byte[] body = refusal.body();
        response.resetBuffer();
        response.setStatus(refusal.status().value());
        refusal.writeHeaders(reply.headers(), response::setHeader, response::getHeaders);
        response.setHeader(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }
}
