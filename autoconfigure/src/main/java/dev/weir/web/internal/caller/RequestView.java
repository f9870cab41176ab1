package dev.weir.web.internal.caller;

import java.security.Principal;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/** A servlet or WebFlux request, as far as {@link HttpCaller} needs it. */
public interface RequestView {

    /** Returns the address as the server or a proxy wrote it, perhaps with a port. */
    @Nullable
    String clientAddress();

    String method();

    /** Returns the path within the application, as it was sent. */
    PathContainer path();

    /** Returns those of the handler's mapping, once there is one. */
    @Nullable
    Map<String, String> pathVariables();

    @Nullable
    String header(String name);

    @Nullable
    String param(String name);

    /** After the first call, it gives the same on any thread. */
    @Nullable
    Principal principal();

    default boolean isUserInRole(String role) {
        return false;
    }
}
