package dev.weir.internal.redis;

import static dev.weir.internal.redis.Scripts.increment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.geo.GeoIndexes;
import dev.weir.geo.Position;
import dev.weir.internal.config.MisconfigurationException;
import dev.weir.internal.embedded.EmbeddedRedis;
import dev.weir.testing.App;
import dev.weir.testing.ChildJvm;
import dev.weir.testing.Server;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.MapPropertySource;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class EmbeddedRedisTest {

    private final App.Builder embedded = App.builder().properties("weir.embedded.enabled=true");

    @Test
    void itIsTheApplicationsRedisAndStopsWithIt() {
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
        assertThat(isListening(port)).isFalse();
    }

    /** Adds a property source below the builder's own, as {@code application.yml} lies below a test's properties. */
    private static App.Builder over(App.Builder application, String... pairs) {
        Map<String, Object> values = new HashMap<>();
        Stream.of(pairs).map(pair -> pair.split("=", 2)).forEach(pair -> values.put(pair[0], pair[1]));
        return application.customize(context -> context.getEnvironment()
                .getPropertySources()
                .addLast(new MapPropertySource("application.yml", values)));
    }

    private static void assertAllIsOnTheEmbeddedRedis(App.Builder application) {
        try (App app = application.start()) {
            increment(app.gateway(), app.prefix());
            app.get(GeoIndexes.class).get("shops").put("one", Position.ofLonLat(1, 1));

            int port = app.get(EmbeddedRedis.class).getStandalone().getPort();
            assertThat(app.gateway().primaries()).containsExactly(new PrimaryStatus("127.0.0.1:" + port, null));
            assertThat(app.get(StringRedisTemplate.class).keys(app.prefix() + "*"))
                    .contains(app.prefix(), app.prefix() + ":g:shops:0");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "host=127.0.0.1 port=PORT username=shop password=secret database=99 ssl.enabled=true",
                "url=rediss://shop:secret@127.0.0.1:PORT/99",
                "sentinel.master=main sentinel.nodes=127.0.0.1:PORT",
                "cluster.nodes[0]=127.0.0.1:PORT lettuce.read-from=replica",
                "masterreplica.nodes=127.0.0.1:PORT"
            })
    void itBeatsAServerThatALowerSourceNames(String settings) {
        String lower = ("spring.data.redis." + settings.replace(" ", " spring.data.redis.")
                        + " weir.geo.url=redis://127.0.0.1:PORT")
                .replace("PORT", Integer.toString(TestRedis.single().server().port()));

        assertAllIsOnTheEmbeddedRedis(over(embedded, lower.split(" ")));
    }

    static class OwnFactory {
        @Bean
        LettuceConnectionFactory own(
                @Value("${spring.data.redis.host}") String host, @Value("${spring.data.redis.port}") int port) {
            return new LettuceConnectionFactory(host, port);
        }
    }

    @Test
    void aFactoryThatTheApplicationMakesFromThePropertiesFollows() {
        assertAllIsOnTheEmbeddedRedis(
                over(embedded.with(OwnFactory.class), TestRedis.single().properties()));
    }

    @Test
    void aServerThatAHigherSourceNamesWins(CapturedOutput output) {
        TestRedis.both().forEach(redis -> {
            try (App app = over(App.on(redis), "weir.embedded.enabled=true").start()) {
                increment(app.gateway(), app.prefix());

                assertThat(redis.commands().get(app.prefix())).isEqualTo("1");
                assertThat(app.context().getBeansOfType(EmbeddedRedis.class)).isEmpty();
            }
        });
        assertThat(output).doesNotContain("WARN");
    }

    @Test
    void aServerNamedInAYamlListWins() {
        String node = TestRedis.cluster().server().address();
        App.Builder named = App.builder().properties("spring.data.redis.cluster.nodes[0]=" + node);
        try (App app = over(named, "weir.embedded.enabled=true").start()) {
            assertThat(app.gateway().isSharded()).isTrue();
        }
    }

    @Test
    void aGeoUrlBesideItKeepsItsServer() {
        TestRedis geo = TestRedis.single();
        try (App app = embedded.properties(
                        "weir.geo.url=redis://" + geo.server().address())
                .start()) {
            app.get(GeoIndexes.class).get("shops").put("one", Position.ofLonLat(1, 1));

            assertThat(geo.keys(app.prefix() + ":g:*")).isNotEmpty();
        }
    }

    @Test
    void aServerInTheSameSourceStopsStartUp() {
        assertThatThrownBy(() -> embedded.properties(TestRedis.single().properties())
                        .start()
                        .close())
                .hasMessageContainingAll("weir.embedded.enabled", "spring.data.redis.host", "Remove one");
    }

    @Test
    void aServerThatABeanNamesStopsStartUp() {
        int port = TestRedis.single().server().port();
        DataRedisConnectionDetails details = new DataRedisConnectionDetails() {
            @Override
            public Standalone getStandalone() {
                return Standalone.of("127.0.0.1", port);
            }
        };
        for (App.Builder application : List.of(
                embedded.bean("details", DataRedisConnectionDetails.class, details),
                embedded.bean(
                        "server",
                        RedisStandaloneConfiguration.class,
                        new RedisStandaloneConfiguration("127.0.0.1", port)))) {
            assertThatThrownBy(() -> application.start().close())
                    .hasMessageContainingAll("127.0.0.1:" + port, "weir.embedded.enabled=false");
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
    void aRedisThatIsTooOldStopsStartUp(String version, boolean tooOld, @TempDir Path directory) throws IOException {
        Path wrapper = Files.writeString(
                directory.resolve("redis-server"),
                "#!/bin/sh\necho 'Redis version=%s, bits=64'\nexec '%s' \"$@\"\n"
                        .formatted(version, Server.executable()));
        Files.setPosixFilePermissions(wrapper, PosixFilePermissions.fromString("rwx------"));

        App.Builder application = embedded.properties("weir.embedded.executable=" + wrapper);

        if (tooOld) {
            assertThatThrownBy(application::start)
                    .hasMessageContaining("Weir needs 6.2 or later. Set weir.redis.enabled=false");
        } else {
            application.start().close();
        }
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void itStopsWhenTheJvmIsKilled() throws Exception {
        try (ChildJvm child = new ChildJvm("64m", Killed.class)) {
            int port = Integer.parseInt(child.hear());
            long jvm = Long.parseLong(child.hear());
            assertThat(isListening(port)).isTrue();

            ProcessHandle.of(jvm).orElseThrow().destroyForcibly();

            TestRedis.until(() -> !isListening(port));
        }
    }

    private static boolean isListening(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException refused) {
            return false;
        }
    }

    static final class Killed {
        public static void main(String[] args) throws IOException {
            ChildJvm.say(String.valueOf(new EmbeddedRedis(Server.executable()).port()));
            ChildJvm.say(String.valueOf(ProcessHandle.current().pid()));
            ChildJvm.awaitParent();
        }
    }
}
