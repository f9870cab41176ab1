package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.manual.Section;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.util.StringUtils;

/** The tests of this module take their settings from the manual, and have its code word for word. */
class RecipesTest {

    static Stream<Section> sectionsWithCode() {
        return Section.all().stream()
                .filter(section -> section.page().endsWith("protocols.md")
                        && !section.blocks("java").isEmpty());
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("sectionsWithCode")
    void aTestRunsTheCodeThatTheManualShows(Section section) throws IOException {
        StringBuilder tests = new StringBuilder();
        try (Stream<Path> files = Files.list(Path.of("src/test/java/dev/weir/protocols"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                tests.append(Files.readString(file));
            }
        }

        assertThat(section.blocks("java"))
                .allMatch(code ->
                        StringUtils.trimAllWhitespace(tests).toString().contains(StringUtils.trimAllWhitespace(code)));
    }
}
