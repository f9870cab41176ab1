package dev.weir.protocols.internal.grpc;

import dev.weir.internal.caller.Callers;
import dev.weir.limit.internal.decision.Refusal;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.Reply;
import dev.weir.web.internal.caller.TrustedProxies;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;

/** Gives a gRPC call its caller, answers its refusal, and tells limits what it sends and when it ends. */
@SuppressWarnings("FutureReturnValueIgnored") // Ending a reply never fails, and nothing waits for it.
public record GrpcInterceptor(Callers callers, Admissions admissions, TrustedProxies proxies)
        implements ServerInterceptor, Ordered {

    /** Inside Spring gRPC's authentication, which is at 0 or below, and outside interceptors that have no order. */
    private static final int ORDER = 100;

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        Context ofCall = Context.current();
        Reply reply = new Reply(admissions) {
            @Override
            public boolean isHangUp(Throwable failure) {
                return ofCall.isCancelled();
            }
        };
        Response<Q, A> response = new Response<>(call, reply);
        // gRPC cancels a call's context however the call ends, even if no listener hears of that.
        ofCall.addListener(context -> response.end(new CancellationException()), Runnable::run);
        Context context = GrpcCaller.contextWith(callers.view(new GrpcCaller(call, headers, proxies, reply)));
        try {
            return new Requests<>(Contexts.interceptCall(context, response, headers, next), response);
        } catch (RuntimeException ex) {
            response.answerOrThrow(ex);
            return new ServerCall.Listener<>() {};
        }
    }

    @Override
    public int getOrder() {
        return ORDER;
    }

    private static final class Response<Q, A> extends SimpleForwardingServerCall<Q, A> {

        private final Reply reply;
        private volatile boolean closed;
        private volatile boolean refused;

        Response(ServerCall<Q, A> call, Reply reply) {
            super(call);
            this.reply = reply;
        }

        @Override
        public void sendMessage(A message) {
            Consumer<Object> listener = reply.itemListener();
            if (listener != null) {
                listener.accept(message);
            }
            super.sendMessage(message);
        }

        /** A refusal that the service passes to {@code onError} is the cause of an {@code UNKNOWN}. */
        @Override
        public void close(Status status, Metadata trailers) {
            Refusal refusal = status.getCode() == Status.Code.UNKNOWN ? Refusal.of(status.getCause()) : null;
            closed = true;
            end(status.isOk() ? null : Objects.requireNonNullElseGet(status.getCause(), status::asException));
            super.close(refusal == null ? status : GrpcRefusals.status(refusal, trailers), trailers);
        }

        void answerOrThrow(RuntimeException failure) {
            if (closed || Refusal.of(failure) == null) {
                end(failure);
                throw failure;
            }
            refused = true;
            close(Status.UNKNOWN.withCause(failure), new Metadata());
        }

        void end(@Nullable Throwable failure) {
            if (failure != null && !reply.hasEnded()) {
                reply.fail(failure);
            }
            reply.end();
        }
    }

    /** After a refusal, the service gets none of the messages that were already on their way. */
    private static final class Requests<Q> extends SimpleForwardingServerCallListener<Q> {

        private final Response<?, ?> response;

        Requests(ServerCall.Listener<Q> service, Response<?, ?> response) {
            super(service);
            this.response = response;
        }

        @Override
        public void onMessage(Q message) {
            pass(() -> super.onMessage(message));
        }

        @Override
        public void onHalfClose() {
            pass(super::onHalfClose);
        }

        @Override
        public void onReady() {
            pass(super::onReady);
        }

        private void pass(Runnable event) {
            try {
                if (!response.refused) {
                    event.run();
                }
            } catch (RuntimeException ex) {
                response.answerOrThrow(ex);
            }
        }
    }
}
