package dev.weir.web.internal.servlet;

import dev.weir.Caller;
import dev.weir.CallerResolver;
import dev.weir.internal.async.Futures;
import dev.weir.internal.caller.CallerView;
import dev.weir.limit.internal.admission.DefaultAdmission;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.engine.Reply;
import dev.weir.web.internal.Checkpoint;
import dev.weir.web.internal.HttpReply;
import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.PathRules;
import dev.weir.web.internal.caller.HttpCaller;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.security.Principal;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.cors.CorsUtils;
import reactor.util.context.Context;

/**
 * What limits add to one servlet response. A response is not thread-safe, so headers from a decision on another thread
 * are set only when the body is about to be written.
 *
 * <p>A container notices that a client has left only when it next writes. So an {@code SseEmitter} that sends nothing
 * keeps its permit until it times out.
 */
public final class ServletReply extends HttpReply implements CallerResolver {

    private final HttpSupport http;

    private final @Nullable HttpServletResponse response;
    private volatile @Nullable Thread owner = Thread.currentThread();

    private volatile @Nullable HttpServletRequest innermost;
    /** The request, once it goes on asynchronously. */
    private volatile @Nullable HttpServletRequest continued;

    private volatile boolean threw;

    /** Tells whether the WebSocket that this request asks for has closed. */
    private volatile @Nullable BooleanSupplier socketClosed;

    private final Queue<Supplier<CompletableFuture<?>>> finalCosts = new ConcurrentLinkedQueue<>();

    private ServletReply(@Nullable HttpServletResponse response, HttpSupport http) {
        super(http);
        this.http = http;
        this.response = response;
    }

    public static ServletReply of(
            HttpServletRequest request, @Nullable HttpServletResponse response, HttpSupport http) {
        if (request.getAttribute(ATTRIBUTE) instanceof ServletReply known) {
            return known;
        }
        ServletReply reply = new ServletReply(response, http);
        request.setAttribute(ATTRIBUTE, reply);
        return reply;
    }

    HttpCaller caller(HttpServletRequest request) {
        return new ServletCaller(request, http.proxies(), () -> principal(request), this);
    }

    /** Gives the caller to code that has the request's attributes, but is not on its thread. */
    @Override
    public @Nullable Caller currentCaller() {
        HttpServletRequest request = innermost;
        return request == null ? null : caller(request);
    }

    /** Lets the request in under those of the rules that it matches, or throws the refusal. */
    public void admit(Checkpoint checkpoint, String route, HttpServletRequest request, HttpServletResponse target) {
        if (!http.rules().anyAt(checkpoint) || CorsUtils.isPreFlightRequest(request)) {
            return;
        }
        HttpCaller caller = caller(request);
        PathRules.Matches matches = http.rules().match(checkpoint, route, caller.method(), caller.sentPath());
        if (matches.isEmpty()) {
            return;
        }
        CallerView view = matches.useIdentity()
                ? http.callers().view(caller)
                : http.callers().withoutIdentity(caller);
        DefaultAdmission admission = http.limits().admitBlocking(matches.calls(view, Context.empty()));
        if (matches.haveFinalCost()) {
            finalCosts.add(
                    () -> admission.finish(response(status(target), target.getHeaderNames(), target::getHeader), null));
            whenResponseEnds(this::settleFinalCosts);
        }
    }

    /** Each is settled once. It reads the request and the response, so it cannot wait for a WebSocket to close. */
    private CompletableFuture<?> settleFinalCosts() {
        return Futures.all(Stream.generate(finalCosts::poll)
                .takeWhile(Objects::nonNull)
                .map(Supplier::get)
                .toList());
    }

    /** If the handshake succeeds, the reply does not end with its response. Whoever sees the socket close ends it. */
    void expectSocket(BooleanSupplier closed) {
        socketClosed = closed;
    }

    /** Notes the exception that ends the response. */
    static void failed(HttpServletRequest request, Throwable failure) {
        if (request.getAttribute(ATTRIBUTE) instanceof ServletReply reply
                && request.getDispatcherType() == DispatcherType.ASYNC) {
            reply.fail(failure);
        }
    }

    /** Only a request that has passed Weir's filter is seen to end. */
    @Override
    public boolean whenResponseEnds(Supplier<CompletableFuture<?>> action) {
        return innermost != null && super.whenResponseEnds(action);
    }

    /**
     * After a hang-up, Tomcat sometimes recycles an asynchronous request and tells no listener. The request has then
     * lost its attributes, or refuses to be read.
     */
    @Override
    public boolean hasEnded() {
        HttpServletRequest request = continued;
        BooleanSupplier closed = socketClosed;
        try {
            return super.hasEnded()
                    || (closed != null && closed.getAsBoolean())
                    || (request != null && request.getAttribute(ATTRIBUTE) != this);
        } catch (RuntimeException recycled) {
            return true;
        }
    }

    @Override
    public void receive(CallDecision decision) {
        super.receive(decision);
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
    private @Nullable Principal principal(HttpServletRequest request) {
        Principal principal = request.getUserPrincipal();
        HttpServletRequest secured = innermost;
        return principal != null || secured == null ? principal : secured.getUserPrincipal();
    }

    /**
     * Ends a filter's part of a dispatch. CORS may have set its headers since the last write, so Weir's are exposed
     * again, unless another thread has taken over the response.
     */
    void leave(HttpServletRequest request) {
        if (!request.isAsyncStarted()) {
            writeHeaders();
        }
        owner = null;
    }

    /** Returns the status that the caller gets. A container answers an exception that reaches it with 500. */
    private int status(HttpServletResponse target) {
        return threw && !target.isCommitted() ? HttpServletResponse.SC_INTERNAL_SERVER_ERROR : target.getStatus();
    }

    /** Ends the response after its outermost dispatch, or arranges that if it goes on asynchronously. */
    void endDispatch(HttpServletRequest request, boolean dispatchThrew) {
        threw = dispatchThrew;
        if (request.isAsyncStarted()) {
            continued = request;
            request.getAsyncContext().addListener(new EndListener(this));
        } else if (socketClosed != null
                && response != null
                && status(response) == HttpServletResponse.SC_SWITCHING_PROTOCOLS) {
            Futures.join(settleFinalCosts());
        } else {
            Futures.join(end());
        }
    }

    private void writeHeaders() {
        if (response != null && !response.isCommitted()) {
            headers().write(response::setHeader, response::getHeaders);
        }
    }

    /** Covers a response that ends with no further dispatch. */
    private record EndListener(Reply reply) implements AsyncListener {
        @Override
        @SuppressWarnings("FutureReturnValueIgnored")
        public void onComplete(AsyncEvent event) {
            reply.end();
        }

        @Override
        public void onTimeout(AsyncEvent event) {}

        @Override
        @SuppressWarnings("FutureReturnValueIgnored")
        public void onError(AsyncEvent event) {
            reply.fail(new CancellationException());
            reply.end(); // Tomcat does not always go on to onComplete after a hang-up.
        }

        @Override
        public void onStartAsync(AsyncEvent event) {
            event.getAsyncContext().addListener(this);
        }
    }
}
