package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.Caller;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.security.Principal;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.publisher.Mono;

/** {@link RateLimiters#admit}, and the {@code caller} of code that serves no HTTP request. */
@Tag("redis")
class AdmissionTest {

    private static final Relay RELAY = Relay.to(TestRedis.single());
    private static App app;
    private static RateLimiters limiters;

    record Device(String address, Principal principal) implements Caller {}

    static class Methods {

        @RateLimited(name = "by-name", rate = "9/1m", key = "caller.name")
        void byName() {}

        @RateLimited(name = "by-name", key = "caller.name")
        Mono<String> byNameLater() {
            return Mono.just("ran");
        }

        @RateLimited(name = "by-address", rate = "9/1m", key = "caller.ip")
        Mono<String> byAddress() {
            return Mono.just("ran");
        }
    }

    @BeforeAll
    static void start() {
        app = App.on(RELAY)
                .with(Methods.class)
                .bean("weirClock", Clock.class, new MovingClock())
                .properties(
                        "weir.limits.plan.rate=1/1m",
                        "weir.limits.plan.key=caller.ip",
                        "weir.limits.plan.tier=caller.name",
                        "weir.limits.plan.tiers.pro.rate=3/1m",
                        "weir.limits.bytes.rate=100/1m",
                        "weir.limits.bytes.key=caller.ip",
                        "weir.limits.bytes.cost=10",
                        "weir.limits.bytes.final-cost=#error == null ? #result : 0",
                        "weir.limits.one.concurrent=1",
                        "weir.limits.one.key=caller.ip",
                        "weir.limits.queue.concurrent=1",
                        "weir.limits.queue.max-wait=1m",
                        "weir.limits.strict.rate=9/1m",
                        "weir.limits.strict.on-redis-failure=deny")
                .start();
        limiters = app.get(RateLimiters.class);
    }

    @AfterAll
    static void stop() {
        app.close();
        RELAY.close();
    }

    private static Caller from(String address) {
        return new Device(address, null);
    }

    @Test
    void aCallIsChargedToAllOfItsLimitsOrToNone() {
        limiters.admit(from("[2001:db8::1]:443"), "plan", "bytes").close();

        assertThatThrownBy(() -> limiters.admit(from("2001:db8::2"), "bytes", "plan"))
                .isInstanceOf(RateLimitExceededException.class);
        assertThat(limiters.admitAsync(from("2001:db8::2"), "plan"))
                .failsWithin(Duration.ofSeconds(10))
                .withThrowableThat()
                .withCauseInstanceOf(RateLimitExceededException.class);
        assertThat(limiters.get("bytes").peek("2001:db8::/64").remaining()).isEqualTo(90);
    }

    @Test
    void theTierComesFromTheCaller() {
        Decision decision =
                limiters.admit(new Device("10.0.0.1", () -> "pro"), "plan").decision();

        assertThat(decision.tier()).isEqualTo("pro");
        assertThat(decision.remaining()).isEqualTo(2);
    }

    @Test
    void onlyTheFirstEndCounts() {
        Admission admission =
                limiters.admitAsync(from("10.0.0.2"), "bytes", "one").join();
        assertThatThrownBy(() -> limiters.admit(from("10.0.0.2"), "one"))
                .isInstanceOf(RateLimitExceededException.class);

        admission.end(35, null).join();
        Admission next = limiters.admit(from("10.0.0.2"), "one");
        admission.end(90, null).join();

        assertThat(limiters.get("bytes").peek("10.0.0.2").remaining()).isEqualTo(65);
        assertThat(limiters.get("one").peek("10.0.0.2").allowed()).isFalse();
        next.close();
    }

    @Test
    void aFailureMayBeFreeButLeavingIsNot() {
        limiters.admit(from("10.0.0.3"), "bytes").end(null, new IOException()).join();
        limiters.admit(from("10.0.0.3"), "bytes")
                .end(0, new CancellationException())
                .join();

        assertThat(limiters.get("bytes").peek("10.0.0.3").remaining()).isEqualTo(90);
    }

    @Test
    void aCancelledWaitLeavesNoPermitBehind() {
        Admission first = limiters.admit(from("10.0.0.4"), "queue");
        CompletableFuture<Admission> cancelled = limiters.admitAsync(from("10.0.0.4"), "queue");
        CompletableFuture<Admission> patient = limiters.admitAsync(from("10.0.0.4"), "queue");

        cancelled.cancel(false);
        first.close();
        patient.join().close();

        TestRedis.until(() -> limiters.get("queue").peek(null).allowed());
    }

    @Test
    @Tag("slow")
    void anAdmissionThatIsDroppedGivesUpItsPermit() {
        limiters.admit(from("10.0.0.5"), "one");

        TestRedis.until(() -> limiters.get("one").peek("10.0.0.5").allowed());
    }

    @Test
    void anOutageIsDecidedByTheLimitsPolicy() {
        RELAY.cut();
        try {
            assertThatThrownBy(() -> limiters.admit(from("10.0.0.6"), "strict"))
                    .isInstanceOf(RateLimiterUnavailableException.class);
            assertThat(limiters.admit(from("10.0.0.6"), "plan").decision().degraded())
                    .isTrue();
        } finally {
            RELAY.restore();
            TestRedis.until(() -> !limiters.get("plan").peek("any").degraded());
        }
    }

    @Test
    void aNameThatCannotWorkIsRefusedWithTheFix() {
        assertThatIllegalArgumentException().isThrownBy(() -> limiters.admit(from("10.0.0.7")));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> limiters.admit(from("10.0.0.7"), "plna"))
                .withMessageContaining("plan");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> limiters.admit(from("10.0.0.7"), "by-name"))
                .withMessageContaining("Set weir.limits.by-name.key");
    }

    @Test
    void aSecurityContextAloneGivesTheNameButNoAddress() {
        Methods methods = app.get(Methods.class);
        Authentication ann = new TestingAuthenticationToken("ann", "", "ROLE_USER");
        methods.byNameLater()
                .contextWrite(ReactiveSecurityContextHolder.withAuthentication(ann))
                .block();
        SecurityContextHolder.getContext().setAuthentication(ann);
        try {
            methods.byName();
            assertThatIllegalStateException()
                    .isThrownBy(methods.byAddress()::block)
                    .withMessageContaining("CallerResolver");
        } finally {
            SecurityContextHolder.clearContext();
        }

        assertThat(limiters.get("by-name").peek("ann").remaining()).isEqualTo(7);
        assertThatIllegalStateException().isThrownBy(methods::byName);
    }

    @Test
    void reactiveCodeGivesItsCallerInTheContext() {
        app.get(Methods.class)
                .byAddress()
                .contextWrite(context -> context.put(Caller.class, from("10.0.0.8:80")))
                .block();

        assertThat(limiters.get("by-address").peek("10.0.0.8").remaining()).isEqualTo(8);
    }
}
