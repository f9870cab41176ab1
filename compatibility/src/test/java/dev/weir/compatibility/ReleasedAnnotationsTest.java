package dev.weir.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.ClassMetadata;
import org.springframework.core.type.classreading.SimpleMetadataReaderFactory;

/** What japicmp does not see: an annotation that was written for the release still compiles, and means the same. */
class ReleasedAnnotationsTest {

    private static final String REQUIRED = "[null]";

    static List<String> releasedAnnotations() throws IOException {
        List<String> names = new ArrayList<>();
        String classes = "jar:" + Version.RELEASE.jar().toUri() + "!/dev/weir/**/*.class";
        for (Resource resource : new PathMatchingResourcePatternResolver().getResources(classes)) {
            ClassMetadata type = new SimpleMetadataReaderFactory()
                    .getMetadataReader(resource)
                    .getClassMetadata();
            if (type.isAnnotation() && !type.getClassName().contains(".internal.")) {
                names.add(type.getClassName());
            }
        }
        return names;
    }

    @ParameterizedTest
    @MethodSource("releasedAnnotations")
    void everyAttributeKeepsItsDefaultAndEveryNewOneHasOne(String annotation) throws Exception {
        Map<String, String> released = defaults(Version.RELEASE, annotation);
        Map<String, String> today = defaults(Version.TODAY, annotation);

        assertThat(today).containsAllEntriesOf(released);
        today.keySet().removeAll(released.keySet());
        assertThat(today).doesNotContainValue(REQUIRED);
    }

    private static Map<String, String> defaults(Version version, String annotation) throws Exception {
        Map<String, String> defaults = new HashMap<>();
        try (var loader = new URLClassLoader(new URL[] {version.jar().toUri().toURL()}, null)) {
            for (Method attribute : loader.loadClass(annotation).getDeclaredMethods()) {
                defaults.put(attribute.getName(), Arrays.deepToString(new Object[] {attribute.getDefaultValue()}));
            }
        }
        return defaults;
    }
}
