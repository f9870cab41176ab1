package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Holds the manual's tables to the metadata that is generated for IDEs. */
class ConfigurationPageTest {

    private static final Pattern ROW = Pattern.compile("\\| `([a-z.-]+?)(?:\\.<name>.*?)?` \\|(.*?)\\|.*");
    private static final Map<String, String> SECTIONS =
            Map.of("## Properties", "", "### A limit", "weir.defaults.limit.", "### A cache", "weir.defaults.cache.");

    @Test
    void thePageListsEveryPropertyAndNoOther() throws IOException {
        Map<String, String> documented = defaultsOnThePage();
        documented.putAll(Map.of("weir.limits", "", "weir.caches", ""));

        JsonNode properties = JsonMapper.shared()
                .readTree(Path.of("target/classes/META-INF/spring-configuration-metadata.json"))
                .get("properties");

        assertThat(properties.valueStream().map(property -> property.get("name").asString()))
                .filteredOn(name -> name.startsWith("weir."))
                .containsExactlyInAnyOrderElementsOf(documented.keySet());
        for (JsonNode property : properties) {
            assertThat(property.path("description").asString()).isNotBlank();
            if (property.has("defaultValue") && property.get("name").asString().startsWith("weir.")) {
                assertThat(documented)
                        .containsEntry(
                                property.get("name").asString(),
                                "`" + property.get("defaultValue").asString() + "`");
            }
        }
    }

    private static Map<String, String> defaultsOnThePage() throws IOException {
        Map<String, String> defaults = new LinkedHashMap<>();
        String prefix = null;
        for (String line : Files.readAllLines(Path.of("../docs/configuration.md"))) {
            Matcher row = ROW.matcher(line);
            if (line.startsWith("##")) {
                prefix = SECTIONS.get(line);
            } else if (prefix != null && row.matches()) {
                defaults.put(prefix + row.group(1), row.group(2).strip());
            }
        }
        return defaults;
    }
}
