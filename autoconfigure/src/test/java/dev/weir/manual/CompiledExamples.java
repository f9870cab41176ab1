package dev.weir.manual;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.springframework.util.ClassUtils;

/** Compiles each Java example of the manual. One that is only members gets a class around it. */
final class CompiledExamples implements AutoCloseable {

    /** What a Spring developer's IDE finds without being told. An example must name every other import. */
    private static final String OBVIOUS_IMPORTS = """
            import dev.weir.cache.*;
            import dev.weir.limit.*;
            import dev.weir.manual.Surroundings;
            import dev.weir.manual.Surroundings.*;
            import java.io.*;
            import java.time.*;
            import java.util.*;
            import java.util.stream.*;
            import org.junit.jupiter.api.*;
            import org.springframework.beans.factory.annotation.Autowired;
            import org.springframework.boot.test.context.*;
            import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
            import org.springframework.context.annotation.Bean;
            import org.springframework.http.ResponseEntity;
            import org.springframework.stereotype.*;
            import org.springframework.transaction.annotation.Transactional;
            import org.springframework.web.bind.annotation.*;
            """;

    private static final Pattern TOP_LEVEL_CLASS = Pattern.compile("(?m)^class (\\w+)");

    private final Map<Section, List<String>> classNames = new HashMap<>();
    private final URLClassLoader loader;

    CompiledExamples(List<Section> sections, Path directory) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(
                "-parameters",
                "-proc:none",
                "-encoding",
                "UTF-8",
                "-Xlint:deprecation",
                "-Werror",
                "-d",
                directory.toString()));
        for (Section section : sections) {
            List<String> names = new ArrayList<>();
            for (String example : section.blocks("java")) {
                // The package is named after the section, so that the compiler's messages say where to look.
                String name = section.toString().replaceAll("\\W", "_") + names.size();
                Matcher own = TOP_LEVEL_CLASS.matcher(example);
                boolean isClass = own.find();
                names.add(name + "." + (isClass ? own.group(1) : "Example"));
                arguments.add(Files.writeString(directory.resolve(name + ".java"), source(name, example, isClass))
                        .toString());
            }
            classNames.put(section, names);
        }
        ByteArrayOutputStream messages = new ByteArrayOutputStream();
        int status =
                ToolProvider.getSystemJavaCompiler().run(null, messages, messages, arguments.toArray(String[]::new));
        assertThat(status).as(messages.toString(StandardCharsets.UTF_8)).isZero();
        loader = new URLClassLoader(
                new URL[] {directory.toUri().toURL()}, getClass().getClassLoader());
    }

    private static String source(String packageName, String example, boolean isClass) {
        Map<Boolean, String> parts =
                example.lines().collect(partitioningBy(line -> line.startsWith("import "), joining("\n", "", "\n")));
        String body = isClass
                ? parts.get(false)
                : "@Component class Example extends Surroundings {\n" + parts.get(false) + "}";
        return "package " + packageName + ";\n" + OBVIOUS_IMPORTS + parts.get(true) + body;
    }

    ClassLoader loader() {
        return loader;
    }

    List<Class<?>> of(Section section) {
        return classNames.get(section).stream()
                .<Class<?>>map(name -> ClassUtils.resolveClassName(name, loader))
                .toList();
    }

    @Override
    public void close() throws IOException {
        loader.close();
    }
}
