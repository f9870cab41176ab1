package dev.weir.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Trouble that shows in no breaker. {@link EndpointTest} has an open one, over HTTP. */
@Tag("redis")
class HealthTest {

    @Test
    void aFullRedisIsDegraded() {
        try (TestRedis redis = TestRedis.start();
                App app = App.on(redis).with(Shop.class).start()) {
            assertThat(health(app).getStatus().getCode()).isEqualTo("UP");
            redis.commands().configSet("maxmemory", "1");
            app.get(Shop.class).logIn("ann");

            Health health = health(app);
            assertThat(health.getStatus().getCode()).isEqualTo("DEGRADED");
            assertThat(health.getDetails().get("problem")).asString().contains("OOM");
        }
    }

    @Test
    void knowingNoPrimaryIsDegraded() {
        try (Relay relay = Relay.to(TestRedis.single())) {
            relay.cut();
            try (App app = App.builder()
                    .properties("spring.data.redis.cluster.nodes=127.0.0.1:" + relay.port())
                    .start()) {
                assertThat(health(app).getStatus().getCode()).isEqualTo("DEGRADED");
                assertThat(health(app).getDetails()).containsEntry("primaries", List.of());
            }
        }
    }

    private static Health health(App app) {
        return app.get(HealthIndicator.class).health();
    }
}
