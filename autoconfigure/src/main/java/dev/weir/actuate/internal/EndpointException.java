package dev.weir.actuate.internal;

/** Ends an operation with an HTTP status and a message for the operator. */
final class EndpointException extends RuntimeException {

    private static final long serialVersionUID = 1;

    final int status;

    private EndpointException(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    static EndpointException notFound(String message) {
        return new EndpointException(404, message);
    }

    static EndpointException conflict(String message) {
        return new EndpointException(409, message);
    }

    static EndpointException unavailable(String message) {
        return new EndpointException(503, message);
    }
}
