package dev.weir.web.internal;

import dev.weir.internal.aop.Caller;
import dev.weir.limit.internal.decision.CallDecision;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The caller of a servlet request. */
public final class ServletCaller implements Caller, CallDecision.Recipient {

    private final HttpServletRequest request;
    private final ServletReply reply;
    private @Nullable String name;
    private boolean nameKnown;

    ServletCaller(HttpServletRequest request, ServletReply reply) {
        this.request = request;
        this.reply = reply;
    }

    public static @Nullable Caller current() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes)) {
            return null;
        }
        HttpServletResponse response = attributes.getResponse();
        try {
            return new ServletCaller(attributes.getRequest(), ServletReply.of(attributes.getRequest(), response));
        } catch (IllegalStateException recycled) {
            // A background task has outlived the request that started it.
            return null;
        }
    }

    @Override
    public @Nullable String ip() {
        return Addresses.group(request.getRemoteAddr());
    }

    @Override
    public @Nullable String name() {
        if (!nameKnown) {
            Principal principal = reply.principal(request);
            name = principal == null ? null : principal.getName();
            nameKnown = true;
        }
        return name;
    }

    /** Reads the name now, because Spring Security keeps it in a thread-local. */
    @Override
    public Caller withName() {
        name();
        return this;
    }

    @Override
    public @Nullable String header(String header) {
        return request.getHeader(header);
    }

    @Override
    public @Nullable String param(String parameter) {
        return request.getParameter(parameter);
    }

    @Override
    public void receive(CallDecision decision) {
        reply.add(decision);
    }
}
