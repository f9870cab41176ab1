package dev.weir.sample;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.test.context.TestPropertySource;

/** The playground as the README starts it where the embedded Redis does not run. */
@TestPropertySource(properties = {"weir.redis.enabled=false", "weir.embedded.executable=does-not-run-here"})
class WithoutRedisTest extends Playground {

    @Test
    void limitsAndCachesWorkAndThePageSaysWhatDoesNot() {
        expectedStatuses = "429|503";

        eventually(() -> assertThat(one("#notice").getText()).startsWith("The application runs without Redis."));
        assertThat(one("#geo-note").getText()).contains("weir.redis.enabled is false");

        one("#read").click();
        latestEventIs("loaded", "Stoneware mug");
        one("#read").click();
        latestEventIs("cached", "Stoneware mug");

        one("[data-per-second='3']").click();
        shows("#live-state", "You may call 3/s.");
        one("#ban").click();
        shows("#live-state", "You are banned. 30 s left.");
        one("#unban").click();
        shows("#live-state", "You may call 3/s.");

        one("#burst").click();
        shows("#token-bucket .counts", "5 allowed 5 refused");
    }
}
