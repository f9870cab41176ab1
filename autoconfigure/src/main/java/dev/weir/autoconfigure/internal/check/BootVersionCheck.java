package dev.weir.autoconfigure.internal.check;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.support.PropertiesLoaderUtils;

/**
 * Stops start-up where the starter does not fit the application's Boot, before a missing class does so with no word of
 * Weir. It must therefore use nothing that an older Boot lacks.
 */
final class BootVersionCheck implements ApplicationContextInitializer<ConfigurableApplicationContext> {

    private static final String FOR_BOOT_4 = "weir-spring-boot-starter";
    private static final String FOR_BOOT_3 = "weir-spring-boot3-starter";

    @Override
    public void initialize(ConfigurableApplicationContext context) {
        try {
            Set<String> starters = PropertiesLoaderUtils.loadAllProperties(
                            "META-INF/weir-starter.properties", context.getClassLoader())
                    .stringPropertyNames();
            String mismatch = mismatch(SpringBootVersion.getVersion(), starters);
            if (mismatch != null) {
                throw new IllegalStateException(mismatch);
            }
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    /** Returns null if the starters on the classpath fit this version of Boot. */
    static @Nullable String mismatch(String boot, Set<String> starters) {
        if (boot.matches("([12]|3\\.[0-4])\\..*")) {
            return ("Weir needs Spring Boot 3.5 or later, and this is %s. Upgrade to Boot 3.5 with dev.weir:%s, or to"
                            + " Boot 4 with dev.weir:%s")
                    .formatted(boot, FOR_BOOT_3, FOR_BOOT_4);
        }
        String right = boot.startsWith("3.") ? FOR_BOOT_3 : FOR_BOOT_4;
        String wrong = boot.startsWith("3.") ? FOR_BOOT_4 : FOR_BOOT_3;
        if (!starters.contains(wrong)) {
            return null;
        }
        return "Weir's dev.weir:%s does not run on Spring Boot %s. %s dev.weir:%s"
                .formatted(wrong, boot, starters.contains(right) ? "Remove it, and keep" : "Replace it with", right);
    }
}
