package dev.weir.manual;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.core.io.ByteArrayResource;

/** The text of the README or of a page of the manual, from one heading to the next. */
public record Section(Path page, String anchor, String text) {

    private static final Path ROOT = Path.of("..");

    public static List<Section> all() {
        try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            List<Section> sections = new ArrayList<>(of(ROOT.resolve("README.md")));
            for (Path page : docs.filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .toList()) {
                sections.addAll(of(page));
            }
            return sections;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Takes a link such as {@code http.md#the-reply}. */
    public static Section at(String link) {
        return all().stream()
                .filter(section -> section.toString().equals(link))
                .findFirst()
                .orElseThrow(() -> new AssertionError("The manual has no " + link));
    }

    private static List<Section> of(Path page) throws IOException {
        return Pattern.compile("(?m)^#+ ")
                .splitAsStream(Files.readString(page))
                .skip(1)
                .map(text -> new Section(page.normalize(), anchorOf(text.substring(0, text.indexOf('\n'))), text))
                .toList();
    }

    private static String anchorOf(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
    }

    public List<String> blocks(String language) {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(text)
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    /** Returns Weir's settings among the examples, as {@code name=value}. */
    public String[] settings() {
        Properties all = new Properties();
        for (String yaml : blocks("yaml")) {
            YamlPropertiesFactoryBean parser = new YamlPropertiesFactoryBean();
            parser.setResources(new ByteArrayResource(yaml.getBytes(UTF_8)));
            all.putAll(parser.getObject());
        }
        try {
            all.load(new StringReader(String.join("", blocks("properties"))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return all.entrySet().stream()
                .map(setting -> setting.getKey() + "=" + setting.getValue())
                .filter(setting -> setting.startsWith("weir."))
                .toArray(String[]::new);
    }

    @Override
    public String toString() {
        return page.getFileName() + "#" + anchor;
    }
}
