package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.web.internal.HttpSettings;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

class WeirSettingsTest {

    private static final String CLEAN = """
            weir:
              limits:
                login-ip:
                  rate: 5/10m
                  algorithm: sliding-log
                  max-wait: 2s
                  shadow: true
                  paths: [/login, /reset]
                  exclude-paths: [/login/help]
                  stage: after-security
                  concurrent: 3
                  ban: { after: 3/1h, duration: 90m }
                  tiers:
                    free-plan: { rate: 1/s }
            """;

    private static ConfigurableEnvironment environment(PropertySourceLoader loader, String text) throws IOException {
        ConfigurableEnvironment environment = new AbstractEnvironment() {};
        loader.load("file", new ByteArrayResource(text.getBytes(StandardCharsets.UTF_8)))
                .forEach(environment.getPropertySources()::addLast);
        return environment;
    }

    private static WeirSettings bind(String yaml, Map<String, Object> variables) throws IOException {
        ConfigurableEnvironment environment = environment(new YamlPropertySourceLoader(), yaml);
        environment.getPropertySources().addFirst(new SystemEnvironmentPropertySource("systemEnvironment", variables));
        ConfigurationPropertySources.attach(environment);
        return WeirSettings.bind(environment);
    }

    private static LimitSettings onlyLimit(WeirSettings settings) {
        settings.problems().throwIfAny();
        assertThat(settings.properties().limits()).hasSize(1);
        return settings.properties().limits().values().iterator().next();
    }

    @Test
    void aSloppyPropertiesFileEqualsCleanYaml() throws IOException {
        String sloppy = """
                weir.limits.loginIp.RATE = 5/10m\s\s
                weir.limits.login_ip.algorithm=Sliding Log
                weir.limits.login-ip.maxWait=2 S
                weir.limits.login-ip.excludePaths= /login/help
                weir.limits.login-ip.stage=After Security
                weir.limits.login-ip.concurrent= 3
                weir.limits.login-ip.BAN.after=3/1h
                weir.limits.login-ip.ban.duration=1 hour 30 min
                weir.limits.login-ip.shadow=YES\s
                weir.limits.login-ip.paths=/login, /reset
                weir.limits.login-ip.tiers.free-plan.rate=${free:1/s}
                """;

        LimitSettings limit = onlyLimit(WeirSettings.bind(environment(new PropertiesPropertySourceLoader(), sloppy)));

        assertThat(limit).isEqualTo(onlyLimit(bind(CLEAN, Map.of())));
        assertThat(limit.algorithm()).isEqualTo(Algorithm.SLIDING_LOG);
        assertThat(limit.paths()).containsExactly("/login", "/reset");
    }

    @Test
    void environmentVariablesOverrideOneLimitInEitherSpelling() throws IOException {
        WeirSettings settings = bind(
                CLEAN,
                Map.of(
                        "WEIR_LIMITS_LOGINIP_RATE",
                        "9/m",
                        "WEIR_LIMITS_LOGIN_IP_MAX_WAIT",
                        "3s",
                        "WEIR_LIMITS_LOGIN_IP_TIERS_FREE_PLAN_RATE",
                        "2/s",
                        "WEIR_LIMITS_LOGINIP_PATHS_0",
                        "/signin",
                        "WEIR_LIMITS_LOGIN_IP_BAN_DURATION",
                        "1h",
                        "WEIR_HTTP_TRUSTED_PROXIES",
                        "10.0.0.0/8, fd00::/8",
                        "WEIR_HTTP_HEADERS",
                        "IETF , Legacy",
                        "WEIR_KEY_PREFIX",
                        "shop:"));

        LimitSettings limit = onlyLimit(settings);
        assertThat(settings.properties().limits()).containsOnlyKeys("login-ip");
        assertThat(limit.rate()).isEqualTo("9/m");
        assertThat(limit.maxWait()).isEqualTo(Duration.ofSeconds(3));
        assertThat(limit.tiers()).containsExactly(Map.entry("free-plan", new LimitSettings.Tier("2/s", null, null)));
        assertThat(limit.paths()).containsExactly("/signin");
        assertThat(limit.shadow()).isTrue();
        assertThat(limit.ban()).isEqualTo(new LimitSettings.BanSettings("3/1h", Duration.ofHours(1)));
        assertThat(settings.properties().http().proxyNetworks(settings.problems()))
                .hasSize(2);
        assertThat(settings.properties().http().headerStyles(settings.problems()))
                .containsOnly(HttpSettings.HeaderStyle.values());
        assertThat(settings.keyPrefix()).isEqualTo("shop");
    }

    @Test
    void aPlatformsOwnVariablesAreLeftAloneButATypoIsNot() throws IOException {
        WeirSettings platform =
                bind(CLEAN, Map.of("WEIR_SERVICE_HOST", "10.0.0.1", "WEIR_REDIS_PORT", "tcp://10.0.0.2:6379"));
        WeirSettings typo = bind(CLEAN, Map.of("WEIR_LIMITS_LOGINIP_RAET", "9/m"));

        assertThat(platform.problems().isEmpty()).isTrue();
        assertThatThrownBy(typo.problems()::throwIfAny).hasMessageContainingAll("raet", "environment variable");
    }

    @Test
    void yamlTrapsAreNamed() throws IOException {
        WeirSettings settings = bind("""
                weir:
                  limits:
                    search:
                      key: #user
                  caches:
                    products:
                      ttl: 60
                """, Map.of());

        assertThatThrownBy(settings.problems()::throwIfAny)
                .hasMessageContainingAll(
                        "weir.limits.search.key: is blank",
                        "# starts a comment",
                        "weir.caches.products.ttl: '60' has no unit");
    }

    @Test
    void theDefaultPrefixHoldsTheApplicationsName() throws IOException {
        assertThat(bind("spring.application.name: shop", Map.of()).keyPrefix()).isEqualTo("weir:shop");
        assertThat(bind("other: 1", Map.of()).keyPrefix()).isEqualTo("weir:application");
    }
}
