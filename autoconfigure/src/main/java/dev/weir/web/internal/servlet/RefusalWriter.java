package dev.weir.web.internal.servlet;

import dev.weir.limit.internal.decision.Refusal;
import dev.weir.web.internal.RefusalResponse;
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
                && RefusalResponse.prefersHtml(Collections.list(request.getHeaders(HttpHeaders.ACCEPT)))) {
            RefusalResponse answer = new RefusalResponse(refusal);
            request.setAttribute(REFUSAL, refusal);
            answer.writeHeaders(reply.headers(), response::setHeader, response::getHeaders);
            response.sendError(answer.status().value());
        } else {
            writeProblem(refusal, reply, response);
        }
    }

    static void writeProblem(Refusal refusal, ServletReply reply, HttpServletResponse response) throws IOException {
        RefusalResponse answer = new RefusalResponse(refusal);
        byte[] body = answer.body();
        response.resetBuffer();
        response.setStatus(answer.status().value());
        answer.writeHeaders(reply.headers(), response::setHeader, response::getHeaders);
        response.setHeader(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }
}
