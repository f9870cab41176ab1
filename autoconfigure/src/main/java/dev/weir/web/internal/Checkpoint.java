package dev.weir.web.internal;

/** Where on a request's way a {@link PathRule} is checked. */
public enum Checkpoint {
    BEFORE_SECURITY,
    AFTER_SECURITY,
    /** In Spring Cloud Gateway, once the route is known. */
    ROUTE,
    /** In an HTTP client, before the request is sent. */
    OUTGOING
}
