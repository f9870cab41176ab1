package dev.weir.internal.redis;

import static dev.weir.internal.redis.Scripts.increment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.internal.config.MisconfigurationException;
import dev.weir.internal.embedded.EmbeddedRedis;
import dev.weir.testing.App;
import dev.weir.testing.Server;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Properties;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.core.StringRedisTemplate;

@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class EmbeddedRedisTest {

    private final App.Builder embedded = App.builder().properties("weir.embedded.enabled=true");

    @Test
    void itIsTheApplicationsRedisAndStopsWithIt(CapturedOutput output) {
        int port;
        try (App app = embedded.properties("spring.data.redis.host=").start()) {
            StringRedisTemplate template = app.get(StringRedisTemplate.class);
            port = app.get(DataRedisConnectionDetails.class).getStandalone().getPort();

            increment(app.gateway(), "k");

            assertThat(template.opsForValue().get("k")).isEqualTo("1");
            Properties bind =
                    template.execute(connection -> connection.serverCommands().getConfig("bind"), true);
            assertThat(bind).containsEntry("bind", "127.0.0.1");
        }
        assertThatThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), port).close())
                .isInstanceOf(IOException.class);
        assertThat(output).doesNotContain("names a Redis");
    }

    @Test
    void aNamedServerWinsWithAWarning(CapturedOutput output) {
        TestRedis.both().forEach(redis -> {
            try (App app = embedded.properties(redis.properties()).start()) {
                increment(app.gateway(), app.prefix());

                assertThat(redis.commands().get(app.prefix())).isEqualTo("1");
                assertThat(app.context().getBeansOfType(EmbeddedRedis.class)).isEmpty();
            }
        });
        assertThat(output).contains("weir.embedded.enabled is true, but the application names a Redis");
    }

    @Test
    void aServerNamedInAYamlListWins() {
        String node = TestRedis.cluster().server().address();
        try (App app = embedded.properties("spring.data.redis.cluster.nodes[0]=" + node)
                .start()) {
            assertThat(app.gateway().isSharded()).isTrue();
        }
    }

    @Test
    void anotherBinaryCanBeNamed() {
        try (App app = embedded.properties("weir.embedded.executable=" + Server.executable())
                .start()) {
            assertThat(increment(app.gateway(), "k")).isEqualTo(1);
        }
    }

    @Test
    void aBinaryThatDoesNotStartStopsStartUp(@TempDir Path directory) {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");

        assertThatThrownBy(embedded.properties("weir.embedded.executable=" + directory.resolve("missing"))::start)
                .hasMessageContainingAll("missing", "weir.embedded.executable");
        assertThatThrownBy(embedded.properties("weir.embedded.executable=" + java)::start)
                .hasMessageContainingAll("did not start", "redis.conf")
                .hasMessageContainingAll("weir.redis.enabled=false", "spring.data.redis.host")
                .hasRootCauseInstanceOf(MisconfigurationException.class);
    }

    @Test
    void withRedisOffNoBinaryIsRun(@TempDir Path directory) {
        try (App app = embedded.properties(
                        "weir.embedded.executable=" + directory.resolve("missing"), "weir.redis.enabled=false")
                .start()) {
            assertThat(app.context().getBeansOfType(EmbeddedRedis.class)).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"5.0.14.1, true", "6.0.20, true", "6.2.0, false", "10.0.1, false"})
    @DisabledOnOs(OS.WINDOWS)
    void aRedisThatIsTooOldGetsAWarningWithTheFixes(
            String version, boolean warned, @TempDir Path directory, CapturedOutput output) throws IOException {
        Path wrapper = Files.writeString(
                directory.resolve("redis-server"),
                "#!/bin/sh\necho 'Redis version=%s, bits=64'\nexec '%s' \"$@\"\n"
                        .formatted(version, Server.executable()));
        Files.setPosixFilePermissions(wrapper, PosixFilePermissions.fromString("rwx------"));

        embedded.properties("weir.embedded.executable=" + wrapper).start().close();

        assertThat(output.getAll().contains("Weir needs 6.2 or later. Set weir.redis.enabled=false"))
                .isEqualTo(warned);
    }
}
