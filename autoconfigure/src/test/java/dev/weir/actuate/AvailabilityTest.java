package dev.weir.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.boot.WebApplicationType.NONE;
import static org.springframework.boot.WebApplicationType.SERVLET;

import dev.weir.actuate.internal.LimitMeters;
import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.test.context.FilteredClassLoader;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** When the meters, the health contributor and the endpoint are there, and what the endpoint may do. */
@Tag("redis")
class AvailabilityTest {

    private static final String EXPOSED = "management.endpoints.web.exposure.include=weir";

    @Test
    void theEndpointIsNotExposedUnlessAskedFor() {
        try (Actuator app = web()) {
            assertThat(app.get("health").status()).isEqualTo(200);
            assertThat(app.get("weir").status()).isEqualTo(404);
        }
    }

    @Test
    void anExposedEndpointIsReadOnly() {
        try (Actuator app = web(EXPOSED)) {
            Shop shop = app.bean(Shop.class);
            shop.logIn("ann");
            String cached = shop.find("kettle");

            assertThat(app.delete("weir/limits/log-in", "key", "ann").status()).isEqualTo(405);
            assertThat(app.delete("weir/caches/products", "all", "true").status())
                    .isEqualTo(405);
            assertThat(app.delete("weir/caches", "tag", "shop kettle").status()).isEqualTo(405);
            assertThat(List.of(
                            app.post("weir/limits/log-in/override", "all", "true", "rate", "0/s", "ttl", "1h"),
                            app.post("weir/limits/log-in/block", "key", "ann", "duration", "1h"),
                            app.delete("weir/limits/log-in/override", "all", "true")))
                    .as("routes that are not mapped")
                    .allMatch(reply -> reply.status() == 404);
            assertThat(app.get("weir/limits/log-in", "key", "ann")
                            .at("/peek/remaining")
                            .asInt())
                    .isEqualTo(1);
            assertThat(shop.find("kettle")).isEqualTo(cached);
        }
    }

    @Test
    void withNoWebStackItAnswersOverJmx() throws JMException {
        var builder = Actuator.builder(NONE, TestRedis.single().properties())
                .properties(
                        "spring.jmx.enabled=true",
                        "management.endpoints.jmx.exposure.include=weir",
                        "management.endpoint.weir.access=unrestricted");
        try (Actuator app = new Actuator(builder.run())) {
            String cached = app.bean(Shop.class).find("kettle");

            assertThat(jmx(app, "overview")
                            .at("/body/caches/products/counts/loads")
                            .asInt())
                    .isEqualTo(1);
            assertThat(jmx(app, "inspect", "limits", "log-in", "ann", null, null, null, null)
                            .at("/body/peek/remaining")
                            .asInt())
                    .isEqualTo(2);
            assertThat(jmx(app, "report", "memory", 1, 60).at("/body/largest")).hasSize(1);
            assertThat(jmx(app, "removeTagged", "caches", "shop kettle", null)
                            .at("/status")
                            .asInt())
                    .isEqualTo(200);
            assertThat(app.bean(Shop.class).find("kettle")).isNotEqualTo(cached);
            assertThat(jmx(app, "remove", "caches", "nope", null, true, null, null, null, null, null)
                            .at("/status")
                            .asInt())
                    .isEqualTo(404);
        }
    }

    @Test
    void whileWeirIsOffTheEndpointSaysSoAndThereIsNoHealthContributor() {
        try (App app = App.builder()
                .properties(EXPOSED, "weir.enabled=false", "weir.limits.api.rate=1/s")
                .start()) {
            WeirEndpoint endpoint = app.get(WeirEndpoint.class);

            assertThat(endpoint.overview().getBody())
                    .isEqualTo(Map.of(
                            "enabled", false, "keyPrefix", app.prefix(), "limits", Map.of(), "caches", Map.of()));
            assertThat(endpoint.report("memory", null, null).getStatus()).isEqualTo(404);
            assertThat(app.context().containsBean("weirHealthIndicator")).isFalse();
        }
    }

    @ParameterizedTest(name = "without {0}, with {1}")
    @CsvSource({
        "nothing,                          a=b,                                   true,  true,  true",
        "io.micrometer.core,               a=b,                                   false, true,  true",
        "org.springframework.boot.health,  a=b,                                   true,  false, true",
        "org.springframework.boot.actuate, a=b,                                   true,  true,  false",
        "nothing,                          management.health.weir.enabled=false,  true,  false, true",
        "nothing,                          management.endpoint.weir.access=NONE,  true,  true,  false"
    })
    void eachPartStandsAlone(String hidden, String property, boolean meters, boolean health, boolean endpoint) {
        try (App app = App.on(TestRedis.single())
                .properties(EXPOSED, property)
                .customize(context -> context.setClassLoader(new FilteredClassLoader(hidden)))
                .start()) {
            assertThat(app.context().containsBean(LimitMeters.class.getName())).isEqualTo(meters);
            // On Boot 3.5, health is a part of the actuator.
            assertThat(app.context().containsBean("weirHealthIndicator"))
                    .isEqualTo(health && !HealthIndicator.class.getName().startsWith(hidden));
            assertThat(app.context().containsBean("weirEndpoint")).isEqualTo(endpoint);
        }
    }

    private static Actuator web(String... properties) {
        return new Actuator(Actuator.builder(SERVLET, TestRedis.single().properties())
                .properties(properties)
                .run());
    }

    private static JsonNode jmx(Actuator app, String operation, Object... arguments) throws JMException {
        ObjectName name = new ObjectName("org.springframework.boot:type=Endpoint,name=Weir");
        return JsonMapper.shared()
                .valueToTree(app.bean(MBeanServer.class).invoke(name, operation, arguments, new String[0]));
    }
}
