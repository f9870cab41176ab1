package dev.weir.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.TestRedis;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;

/** The endpoint of an application that sets {@code weir.defaults.limit.rate}. */
@Tag("redis")
class DefaultRateTest {

    @Test
    void aDefaultRateDoesNotStandInForOneThatOnlyCodeKnows() {
        try (Actuator app = new Actuator(
                Actuator.builder(WebApplicationType.SERVLET, TestRedis.single().properties())
                        .properties(
                                "management.endpoints.web.exposure.include=weir",
                                "management.endpoint.weir.access=unrestricted",
                                "weir.defaults.limit.rate=9/1m")
                        .run())) {
            app.bean(RateLimiters.class).of("replies", Limit.of("3/1m")).tryAcquire("ann");

            assertThat(app.get("weir/limits/replies").at("/decisions/allowed").asInt())
                    .isOne();
            assertThat(app.delete("weir/limits/replies", "key", "ann").text("/error"))
                    .contains("Only code knows the rate");
        }
    }
}
