package dev.weir.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.function.Function;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Every property, meter and route of the release is still there, and all of today's are on Boot 3.5 too. */
class ReleasedNamesTest {

    private static void assertKept(Function<Version, Stream<String>> names) {
        List<String> released = names.apply(Version.RELEASE).toList();
        assertThat(released).isNotEmpty();
        List<String> today = names.apply(Version.TODAY).toList();
        assertThat(today).containsAll(released);
        assertThat(names.apply(Version.TODAY_ON_BOOT_3)).containsAll(today);
    }

    private static Node node(Version version) {
        return Node.of(version, TestRedis.single());
    }

    /** The metadata does not look inside maps, so {@code application.yaml} sets the properties of tiers and indexes. */
    @Test
    void everyPropertyKeepsItsNameAndDefault() {
        assertKept(version -> metadata(version)
                .get("properties")
                .valueStream()
                .map(property -> property.get("name") + " = " + property.get("defaultValue")));
    }

    @Test
    void everyMeterKeepsItsNameStatisticsAndTags() {
        assertKept(version -> node(version)
                .json("/actuator/metrics")
                .get("names")
                .valueStream()
                .map(JsonNode::asString)
                .filter(name -> name.startsWith("weir."))
                .flatMap(name ->
                        facts(node(version).json("/actuator/metrics/" + name)).map(fact -> name + " " + fact)));
    }

    @Test
    void everyRouteIsMapped() {
        assertKept(version -> node(version).json("/actuator/mappings").findValues("requestMappingConditions").stream()
                .map(route -> route.get("methods") + " " + route.get("patterns"))
                .filter(route -> route.contains("/actuator/weir")));
    }

    @ParameterizedTest
    @CsvSource({
        "GET /actuator/weir, 200",
        "GET /actuator/weir/limits/search?key=ann, 200",
        "GET /actuator/weir/limits/search?key=ann&rate=3/1d&algorithm=fixed-window&zone=UTC, 200",
        "GET /actuator/weir/limits/search?rate=3/1m&capacity=0, 400",
        "GET /actuator/weir/caches/products, 200",
        "GET /actuator/weir/caches/unknown, 404",
        "GET /actuator/weir/memory?top=5&seconds=30, 200",
        "GET /actuator/health/weir, 200",
        "DELETE /actuator/weir/limits/search?key=ann, 200",
        "DELETE /actuator/weir/caches/products?key=7, 200",
        "DELETE /actuator/weir/caches/reports?all=true&scope=acme, 200",
        "DELETE /actuator/weir/caches?tag=a&scope=acme, 200"
    })
    void everyRouteKeepsItsStatusAndFields(String request, int status) {
        node(Version.RELEASE).get("/products?id=1&row=a&hold=false");

        assertKept(version -> {
            HttpResponse<String> reply = node(version).send(request);
            assertThat(reply.statusCode()).as("on %s", version).isEqualTo(status);
            return fields("", JsonMapper.shared().readTree(reply.body()));
        });
    }

    private static JsonNode metadata(Version version) {
        try (JarFile jar = new JarFile(version.jar().toFile())) {
            return JsonMapper.shared()
                    .readTree(jar.getInputStream(jar.getEntry("META-INF/spring-configuration-metadata.json")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Stream<String> facts(JsonNode meter) {
        Stream<String> tags = meter.get("availableTags")
                .valueStream()
                .flatMap(tag -> tag.get("values").valueStream().map(value -> tag.get("tag") + "=" + value));
        Stream<String> statistics =
                meter.findValuesAsString("statistic").stream().map(name -> name + " in " + meter.get("baseUnit"));
        return Stream.concat(statistics, tags);
    }

    /** Returns the path and the JSON type of each value. */
    private static Stream<String> fields(String path, JsonNode json) {
        Stream<String> inside = json.isArray()
                ? json.valueStream().flatMap(element -> fields(path + "[]", element))
                : json.propertyStream().flatMap(field -> fields(path + "." + field.getKey(), field.getValue()));
        return Stream.concat(Stream.of(path + ": " + json.getNodeType()), inside);
    }
}
