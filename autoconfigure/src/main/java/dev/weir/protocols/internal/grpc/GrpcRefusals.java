package dev.weir.protocols.internal.grpc;

import com.google.protobuf.Any;
import com.google.rpc.RetryInfo;
import dev.weir.internal.Classpath;
import dev.weir.limit.internal.decision.Refusal;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.time.Duration;
import java.util.Objects;

/** Says a refusal in gRPC's terms. */
final class GrpcRefusals {

    /** A client with a retry policy waits this long by itself. */
    private static final Metadata.Key<String> PUSHBACK =
            Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER);

    private static final boolean HAS_PROTOBUF = Classpath.has("io.grpc.protobuf.StatusProto");

    private GrpcRefusals() {}

    /** Returns the status, and puts the time to retry in the trailers. */
    static Status status(Refusal refusal, Metadata trailers) {
        Status status = (refusal.callersFault() ? Status.RESOURCE_EXHAUSTED : Status.UNAVAILABLE)
                .withDescription(refusal.detail());
        refusal.retryAfter().ifPresent(wait -> {
            // Clients read an int.
            trailers.put(PUSHBACK, Long.toString(Math.min(wait.toMillis(), Integer.MAX_VALUE)));
            if (HAS_PROTOBUF) {
                Protobuf.addRetryInfo(status, wait, trailers);
            }
        });
        return status;
    }

    private static final class Protobuf {

        static void addRetryInfo(Status status, Duration wait, Metadata trailers) {
            RetryInfo.Builder retry = RetryInfo.newBuilder();
            retry.getRetryDelayBuilder().setSeconds(wait.toSeconds()).setNanos(wait.toNanosPart());
            StatusRuntimeException detailed =
                    StatusProto.toStatusRuntimeException(StatusProto.fromStatusAndTrailers(status, null).toBuilder()
                            .addDetails(Any.pack(retry.build()))
                            .build());
            trailers.merge(Objects.requireNonNull(detailed.getTrailers()));
        }
    }
}
