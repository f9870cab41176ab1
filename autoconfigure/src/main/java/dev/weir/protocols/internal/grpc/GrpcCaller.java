package dev.weir.protocols.internal.grpc;

import dev.weir.Caller;
import dev.weir.internal.caller.Addresses;
import dev.weir.internal.caller.BuiltInResolver;
import dev.weir.limit.internal.engine.Reply;
import dev.weir.web.internal.caller.TrustedProxies;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/**
 * The caller of a gRPC method. Its headers are the call's metadata, and its path is {@code /package.Service/Method}.
 */
public record GrpcCaller(ServerCall<?, ?> call, Metadata headers, TrustedProxies proxies, Reply reply)
        implements Caller, Reply.Holder {

    private static final Context.Key<Caller> CURRENT = Context.key(Caller.class.getName());

    /** Finds the caller in gRPC's own context. */
    public record Resolver() implements BuiltInResolver {

        @Override
        public @Nullable Caller currentCaller() {
            return CURRENT.get();
        }
    }

    static Context contextWith(Caller caller) {
        return Context.current().withValue(CURRENT, caller);
    }

    @Override
    public @Nullable String address() {
        String peer = Addresses.of(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
        return proxies.isEmpty() ? peer : proxies.client(peer, this::values);
    }

    @Override
    public @Nullable String method() {
        return call.getMethodDescriptor().getBareMethodName();
    }

    @Override
    public String path() {
        return "/" + call.getMethodDescriptor().getFullMethodName();
    }

    @Override
    public @Nullable String header(String name) {
        return CollectionUtils.firstElement(values(name));
    }

    private List<String> values(String name) {
        Iterable<String> values = headers.getAll(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER));
        return values == null
                ? List.of()
                : StreamSupport.stream(values.spliterator(), false).toList();
    }
}
