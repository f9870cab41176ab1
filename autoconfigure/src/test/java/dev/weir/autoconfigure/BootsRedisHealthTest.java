package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import jakarta.annotation.Resource;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.data.annotation.Id;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisHash;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.ValueOperations;
import org.springframework.data.redis.repository.configuration.EnableRedisRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.util.ClassUtils;

/** What {@code /actuator/health} says while Redis is down. */
@Tag("redis")
class BootsRedisHealthTest {

    record WithTemplate(StringRedisTemplate template) {}

    @Lazy
    record Later(ReactiveStringRedisTemplate template) {}

    record WithProvider(ObjectProvider<RedisConnectionFactory> factories) {}

    static class WithOperations {
        @Resource(name = "redisTemplate")
        ValueOperations<Object, Object> values;
    }

    static class OwnFactory {
        @Bean
        LettuceConnectionFactory own(Environment environment) {
            return new LettuceConnectionFactory(
                    "127.0.0.1", environment.getRequiredProperty("spring.data.redis.port", Integer.class));
        }
    }

    @EnableCaching
    static class Caching {}

    @EnableRedisRepositories(considerNestedRepositories = true)
    static class WithRepository {
        @RedisHash
        record Cart(@Id String id) {}

        interface Carts extends CrudRepository<Cart, String> {}
    }

    private static String statusInAnOutage(App.Builder application, boolean reactive) {
        Class<?>[] boots = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.matches(".*\\.((Data)?Redis|Health|Cache|Endpoint)[A-Za-z]*AutoConfiguration"))
                .filter(name -> reactive || !name.contains("ReactiveHealth"))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .toArray(Class<?>[]::new);
        try (Relay relay = Relay.to(TestRedis.single());
                App app = application
                        .properties(relay.properties())
                        .customize(context -> AutoConfigurationPackages.register(context, "com.example.outside"))
                        .autoConfigure(boots)
                        .start()) {
            relay.cut();
            return app.get(HealthEndpoint.class).health().getStatus().getCode();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anApplicationThatHasRedisOnlyForWeirStaysUp(boolean reactive) {
        assertThat(statusInAnOutage(App.builder(), reactive)).isEqualTo("UP");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "weir.spring-cache.enabled=true",
                "spring.cache.caffeine.spec=maximumSize=5",
                "weir.enabled=false,spring.cache.type=simple",
                "spring.cache.type=simple,management.endpoint.health.group.ready.exclude=redis"
            })
    void soDoesOneWhoseCachesAreNotOnBootsRedis(String properties) {
        assertThat(statusInAnOutage(App.builder().with(Caching.class).properties(properties.split(",")), true))
                .isEqualTo("UP");
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                WithTemplate.class,
                Later.class,
                WithProvider.class,
                WithOperations.class,
                OwnFactory.class,
                Caching.class,
                WithRepository.class
            })
    void oneThatUsesRedisItselfGoesDown(Class<?> use) {
        assertThat(statusInAnOutage(App.builder().with(use).properties("spring.cache.type=redis"), true))
                .isEqualTo("DOWN");
    }

    @Test
    void soDoesOneThatAsksForTheCheck() {
        assertThat(Stream.of(
                        "management.health.redis.enabled=true",
                        "management.endpoint.health.group.ready.include=ping,redis"))
                .allMatch(ask ->
                        statusInAnOutage(App.builder().properties(ask), false).equals("DOWN"));
    }
}
