package dev.weir.protocols;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.StringValue;
import com.google.rpc.RetryInfo;
import dev.weir.limit.RateLimited;
import dev.weir.protocols.Service.Library;
import dev.weir.testing.TestRedis;
import io.grpc.BindableService;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.grpc.server.security.AuthenticationProcessInterceptor;
import org.springframework.grpc.server.security.GrpcSecurity;
import org.springframework.security.config.Customizer;

class GrpcTest {

    private static final MethodDescriptor<StringValue, StringValue> QUOTE = method("Quote", MethodType.UNARY);
    private static final MethodDescriptor<StringValue, StringValue> WATCH =
            method("Watch", MethodType.SERVER_STREAMING);
    private static final MethodDescriptor<StringValue, StringValue> TALK = method("Talk", MethodType.BIDI_STREAMING);

    private static final MethodDescriptor<StringValue, StringValue> LIST = method("List", MethodType.SERVER_STREAMING);

    private static final BlockingQueue<StreamObserver<StringValue>> STREAMS = new LinkedBlockingQueue<>();
    private static final List<ManagedChannel> CHANNELS = new ArrayList<>();
    private static Service service;

    /** What protoc generates, with its final {@code bindService}. */
    abstract static class PricesImplBase implements BindableService {

        public abstract void quote(StringValue symbol, StreamObserver<StringValue> price);

        public abstract void watch(StringValue symbol, StreamObserver<StringValue> prices);

        public abstract void list(StringValue pages, StreamObserver<StringValue> prices);

        public abstract StreamObserver<StringValue> talk(StreamObserver<StringValue> answers);

        @Override
        public final ServerServiceDefinition bindService() {
            return ServerServiceDefinition.builder("shop.Prices")
                    .addMethod(QUOTE, ServerCalls.asyncUnaryCall(this::quote))
                    .addMethod(WATCH, ServerCalls.asyncServerStreamingCall(this::watch))
                    .addMethod(LIST, ServerCalls.asyncServerStreamingCall(this::list))
                    .addMethod(TALK, ServerCalls.asyncBidiStreamingCall(this::talk))
                    .build();
        }
    }

    @RateLimited(name = "all", rate = "1000/1m")
    static class Prices extends PricesImplBase {

        interface Feed {
            void subscribe(StringValue symbol, StreamObserver<StringValue> prices);
        }

        private final Feed feed = (symbol, prices) -> STREAMS.add(prices);

        @Autowired
        Inner inner;

        @Override
        public void quote(StringValue symbol, StreamObserver<StringValue> price) {
            CompletableFuture<String> answer = symbol.getValue().equals("vendor") ? inner.vendor() : inner.outer();
            var unused = answer.whenComplete((text, failure) -> {
                if (failure != null) {
                    price.onError(failure);
                } else {
                    price.onNext(StringValue.of(text));
                    price.onCompleted();
                }
            });
        }

        @Override
        @RateLimited(name = "watch", rate = "3/1m", concurrent = "1", key = "caller.name")
        public void watch(StringValue symbol, StreamObserver<StringValue> prices) {
            feed.subscribe(symbol, prices);
        }

        /** It sends three pages, or goes on until its client leaves. */
        @Override
        @RateLimited(
                name = "list",
                rate = "1000/day",
                key = "caller.name",
                cost = "200",
                finalCost = "#error == null ? #result.value.length() : 0")
        public void list(StringValue pages, StreamObserver<StringValue> prices) {
            for (int i = 0; i < 3; i++) {
                inner.page(prices);
            }
            if (pages.getValue().equals("endless")) {
                Service.await().pollInSameThread().until(Context.current()::isCancelled);
                throw Status.CANCELLED.asRuntimeException();
            }
            prices.onCompleted();
        }

        @Override
        @RateLimited(
                name = "talk",
                rate = "1000/day",
                key = "caller.name",
                cost = "200",
                itemCost = "#item.value.length()")
        public StreamObserver<StringValue> talk(StreamObserver<StringValue> answers) {
            return new StreamObserver<>() {
                @Override
                public void onNext(StringValue said) {
                    answers.onNext(said);
                }

                @Override
                public void onError(Throwable left) {}

                @Override
                public void onCompleted() {
                    answers.onCompleted();
                }
            };
        }
    }

    static class Inner {

        @Autowired
        @Lazy
        Inner self;

        /** It goes on on another thread, where the next limit must still know the caller. */
        @RateLimited(name = "outer", rate = "1000/1m")
        CompletableFuture<String> outer() {
            return completedFuture(self.quote());
        }

        @RateLimited(
                name = "quote",
                rate = "1/1m",
                key = "{caller.name, caller.hasRole('ANN'), caller.ip, caller.path, caller.header('X-Shop')}")
        String quote() {
            return "1.5";
        }

        /** It has the observer, but is not the whole response. */
        @RateLimited(name = "page", concurrent = "1")
        void page(StreamObserver<StringValue> prices) {
            prices.onNext(StringValue.of("7 chars"));
        }

        @RateLimited(name = "vendor", rate = "0/s", outbound = true)
        CompletableFuture<String> vendor() {
            return completedFuture("never");
        }
    }

    static class Login {

        @Bean
        @GlobalServerInterceptor
        AuthenticationProcessInterceptor login(GrpcSecurity grpc) throws Exception {
            return grpc.authorizeRequests(requests -> requests.allRequests().authenticated())
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }
    }

    @BeforeAll
    static void start() {
        service = new Service(
                WebApplicationType.NONE,
                Set.of(Library.GRPC, Library.SECURITY),
                Prices.class,
                Inner.class,
                Login.class);
        for (int node = 0; node < 2; node++) {
            int port = TestRedis.freePort();
            String address = SpringBootVersion.getVersion().startsWith("3.") ? "host" : "address";
            service.with("spring.grpc.server." + address + "=127.0.0.1", "spring.grpc.server.port=" + port)
                    .start(1);
            CHANNELS.add(Grpc.newChannelBuilderForAddress("127.0.0.1", port, InsecureChannelCredentials.create())
                    .build());
        }
    }

    @AfterAll
    static void stop() {
        CHANNELS.forEach(ManagedChannel::shutdownNow);
        service.close();
    }

    @Test
    void aRefusalIsResourceExhaustedWithTheTimeToRetry() throws IOException {
        assertThat(new Call(0, "ann", QUOTE).send("x").end().status().isOk()).isTrue();
        assertThat(new Call(1, "bob", QUOTE).send("x").end().status().isOk()).isTrue();

        Call refused = new Call(1, "ann", QUOTE).send("x").end();

        assertThat(refused.status().getCode()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
        assertThat(refused.trailers.get(key("grpc-retry-pushback-ms"))).isEqualTo("60000");
        RetryInfo retry = StatusProto.fromStatusAndTrailers(refused.status(), refused.trailers)
                .getDetails(0)
                .unpack(RetryInfo.class);
        assertThat(retry.getRetryDelay().getSeconds()).isEqualTo(60);
        service.awaitUsed("quote", List.of("ann", true, "127.0.0.1", "/shop.Prices/Quote", "north"), 1);
    }

    @Test
    void aVendorsLimitIsNotTheCallersFault() {
        assertThat(new Call(0, "ann", QUOTE).send("vendor").end().status().getCode())
                .isEqualTo(Status.Code.UNAVAILABLE);
    }

    @Test
    void aStreamHoldsItsPermitUntilItEndsOrItsClientLeaves() throws InterruptedException {
        Call first = new Call(0, "ann", WATCH).send("x").end();
        StreamObserver<StringValue> open = STREAMS.take();
        assertThat(new Call(1, "ann", WATCH).send("x").end().status().getCode())
                .isEqualTo(Status.Code.RESOURCE_EXHAUSTED);

        open.onCompleted();
        assertThat(first.status().isOk()).isTrue();
        Service.await().until(() -> service.limiter("watch").peek("ann").allowed());
        Call second = new Call(1, "ann", WATCH).send("x").end();
        STREAMS.take();
        assertThat(service.limiter("watch").peek("ann").allowed()).isFalse();

        second.call.cancel("Hung up", null);
        Service.await().until(() -> service.limiter("watch").peek("ann").allowed());
    }

    @Test
    void theMessagesOfAStreamAreChargedHoweverItEnds() throws InterruptedException {
        Call finished = new Call(0, "cat", TALK)
                .send("a".repeat(30))
                .send("b".repeat(20))
                .end();
        assertThat(finished.status().isOk()).isTrue();
        service.awaitUsed("talk", "cat", 50);

        Call abandoned = new Call(1, "cat", TALK).send("c".repeat(900));
        abandoned.answers.take();
        abandoned.call.cancel("Hung up", null);
        service.awaitUsed("talk", "cat", 950);

        assertThat(new Call(0, "cat", TALK).send("d").status().getCode()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
    }

    @Test
    void theResultIsTheLastMessageEvenIfTheServiceFailsBecauseItsClientHasLeft() throws InterruptedException {
        assertThat(new Call(0, "dan", LIST).send("three").end().status().isOk()).isTrue();
        service.awaitUsed("list", "dan", 7);

        Call abandoned = new Call(1, "dan", LIST).send("endless").end();
        abandoned.answers.take();
        abandoned.call.cancel("Hung up", null);
        service.awaitUsed("list", "dan", 14);
    }

    @Test
    void pathsThatAreMeantForAServiceStopStartUp() {
        Service wrong = new Service(WebApplicationType.NONE, Set.of(), Prices.class, Inner.class)
                .with("weir.limits.all.paths=/shop.Prices/**");

        assertThatThrownBy(() -> wrong.start(1))
                .hasMessageContaining("put @RateLimited(\"all\") on the service's class");
    }

    private static final class Call extends ClientCall.Listener<StringValue> {

        final ClientCall<StringValue, StringValue> call;
        final BlockingQueue<StringValue> answers = new LinkedBlockingQueue<>();
        private final CompletableFuture<Status> status = new CompletableFuture<>();
        volatile Metadata trailers;

        Call(int node, String user, MethodDescriptor<StringValue, StringValue> method) {
            Metadata headers = new Metadata();
            headers.put(key("authorization"), Service.basic(user));
            headers.put(key("x-shop"), "north");
            headers.put(key("x-forwarded-for"), "203.0.113.9");
            call = CHANNELS.get(node).newCall(method, CallOptions.DEFAULT);
            call.start(this, headers);
            call.request(100);
        }

        Call send(String text) {
            call.sendMessage(StringValue.of(text));
            return this;
        }

        Call end() {
            call.halfClose();
            return this;
        }

        Status status() {
            return status.join();
        }

        @Override
        public void onMessage(StringValue answer) {
            answers.add(answer);
        }

        @Override
        public void onClose(Status closed, Metadata sent) {
            trailers = sent;
            status.complete(closed);
        }
    }

    private static Metadata.Key<String> key(String name) {
        return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    }

    private static MethodDescriptor<StringValue, StringValue> method(String name, MethodType type) {
        MethodDescriptor.Marshaller<StringValue> marshaller = ProtoUtils.marshaller(StringValue.getDefaultInstance());
        return MethodDescriptor.newBuilder(marshaller, marshaller)
                .setFullMethodName("shop.Prices/" + name)
                .setType(type)
                .build();
    }
}
