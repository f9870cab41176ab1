package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.autoconfigure.internal.settings.RefreshListener;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.event.ContextRefreshedEvent;

/** The protocols module sends Spring Cloud's own event, through the refresh endpoint. */
@ExtendWith(OutputCaptureExtension.class)
class RefreshTest {

    static class Methods {

        @RateLimited(name = "api", rate = "2/1m", key = "#user", tier = "#plan")
        void call(String user, String plan) {}
    }

    private final App app = App.on(TestRedis.single())
            .with(Methods.class)
            .bean("weirClock", Clock.class, new MovingClock())
            .properties("weir.limits.api.tiers.pro.rate=5/1m", "weir.limits.mail.rate=3/1m")
            .start();
    private final RateLimiter api = app.get(RateLimiters.class).get("api");

    @AfterEach
    void stop() {
        app.close();
    }

    private void refresh(String... properties) {
        TestPropertyValues.of(properties).applyTo(app.context());
        app.get(RefreshListener.class).onApplicationEvent(new ContextRefreshedEvent(app.context()));
    }

    @Test
    void ratesAndTiersChangeAndWhatWasUsedStillCounts() {
        app.get(Methods.class).call("ann", null);

        refresh("weir.limits.api.rate=50/1m", "weir.limits.api.tiers.pro.rate=500/1m", "weir.limits.new.rate=7/s");

        assertThat(api.peek("ann").remaining()).isEqualTo(49);
        assertThat(api.withTier("pro").peek("bob").limit()).isEqualTo(500);
        assertThat(app.get(RateLimiters.class).get("new").peek(null).limit()).isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(strings = {"weir.limits.api.enabled=false", "weir.defaults.limit.shadow=true"})
    void aSwitchApplies(String setting) {
        refresh(setting);

        assertThat(api.tryAcquire("ann", 3).allowed()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "weir.limits.mail.rate=lots, is not a rate",
        "weir.limits.mail.rate=, is blank",
        "weir.limits.mail.shadow=maybe, is not true or false",
        "weir.limits.mail.capacity=0, capacity must be",
        "weir.defaults.limit.zone=Mars, is not a zone",
        "weir.limits.api.key=caller.ip, weir.limits.api.key: a change needs a restart",
        "weir.limits.mail.paths=no-slash, must start with a slash",
        "weir.limits.mail.urls=http://127.0.0.1, the first limit with urls needs a restart"
    })
    void aBadValueLeavesTheOldOnesAndIsLogged(String setting, String message, CapturedOutput log) {
        refresh(setting);

        assertThat(app.get(RateLimiters.class).get("mail").tryAcquire(null).remaining())
                .isEqualTo(2);
        assertThat(log).contains("The refresh could not apply these settings", message);
    }
}
