package dev.weir.web.internal;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;

/** Lets the application answer a refusal that came before any controller. */
public interface ServletRefusals {

    /** Returns whether it did. */
    boolean answeredByApplication(HttpServletRequest request, HttpServletResponse response, RuntimeException refusal);
}
