package dev.weir.internal.redis.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;

class NodeTest {

    @Test
    void aNearServerThatTurnsSlowIsFarUntilItIsQuickAgain() {
        RedisSetup setup =
                new RedisSetup(new RedisStandaloneConfiguration(), LettuceClientConfiguration.defaultConfiguration());
        try (Deadlines deadlines = new Deadlines(Duration.ofMillis(250), List.of())) {
            // It is never started, so it connects to nothing.
            Node node = new Node(
                    setup.seeds().get(0),
                    Node.Role.PRIMARY,
                    null,
                    null,
                    new Handshake(deadlines, new Sharding(setup, "weir")),
                    () -> {});

            assertThat(LongStream.of(2_000, 100, 2_000, 140_000, 2_000).mapToObj(micros -> {
                        node.answered(1000 * micros, 0, false);
                        return node.isNear();
                    }))
                    .containsExactly(false, true, true, false, true);
        }
    }
}
