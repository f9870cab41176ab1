package dev.weir.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class PagesTest {

    private static final Pattern LINK = Pattern.compile("]\\(([^)#]*)(?:#([^)]+))?\\)");

    private final List<Section> sections = Section.all();

    @Test
    void everyLinkLeadsToAFileAndAHeading() {
        List<String> broken = new ArrayList<>();
        for (Section section : sections) {
            for (Matcher link = LINK.matcher(section.text()); link.find(); ) {
                Path page = link.group(1).isEmpty()
                        ? section.page()
                        : section.page().resolveSibling(link.group(1)).normalize();
                String anchor = link.group(2);
                boolean found = anchor == null
                        ? Files.exists(page)
                        : sections.stream()
                                .anyMatch(to ->
                                        to.page().equals(page) && to.anchor().equals(anchor));
                if (!found) {
                    broken.add(section + " " + link.group());
                }
            }
        }

        assertThat(broken).isEmpty();
    }

    @Test
    void theReadmeListsEveryPage() {
        assertThat(Section.at("README.md#manual").text())
                .contains(sections.stream()
                        .map(section -> "docs/" + section.page().getFileName())
                        .filter(page -> !page.endsWith("README.md"))
                        .toList());
    }

    /** A table needs the backslash, but it breaks code that is copied from the page's source. */
    @Test
    void noBarIsEscaped() {
        assertThat(sections).isNotEmpty().noneMatch(section -> section.text().contains("\\|"));
    }
}
