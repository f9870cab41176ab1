package dev.weir.autoconfigure.internal.settings;

import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.springframework.core.env.Environment;

/**
 * The bound properties, and the mistakes in them. A mistake leaves its property unset and waits for the start-up
 * checks, so that it is reported in one message with all the others.
 */
public record WeirSettings(
        WeirProperties properties, String keyPrefix, List<String> trustedPackages, Problems problems) {

    private static final int MAX_PREFIX_LENGTH = 200;

    public static WeirSettings bind(Environment environment) {
        Problems problems = new Problems();
        WeirProperties properties = new PropertyBinder(environment, problems).bindAll();
        if (properties.redis().timeout().toMillis() < 1) {
            problems.add("weir.redis.timeout", "must be 1ms or more");
        }
        return new WeirSettings(
                properties,
                keyPrefix(properties, environment, problems),
                trustedPackages(properties, problems),
                problems);
    }

    private static List<String> trustedPackages(WeirProperties properties, Problems problems) {
        List<String> packages = new ArrayList<>();
        for (String typed : Objects.requireNonNullElse(properties.trustedPackages(), List.<String>of())) {
            String name = typed.strip().replaceFirst("\\.\\*{0,2}$", "");
            if (name.matches("[\\p{L}_$][\\p{L}\\d_$]*(\\.[\\p{L}_$][\\p{L}\\d_$]*)*")) {
                packages.add(name);
            } else {
                problems.add(
                        "weir.trusted-packages",
                        "'" + Names.printable(typed)
                                + "' is not a package. Name each one, such as com.example.model; those below it are included");
            }
        }
        return packages;
    }

    private static String keyPrefix(WeirProperties properties, Environment environment, Problems problems) {
        String prefix = properties.keyPrefix();
        if (prefix == null) {
            String application =
                    environment.getProperty("spring.application.name", "").strip();
            prefix = "weir:" + (application.isEmpty() ? "application" : application);
        }
        if (prefix.length() > MAX_PREFIX_LENGTH || !prefix.matches("[^{}\\p{Cntrl}]*[^{}:\\p{Cntrl}]:*")) {
            problems.add(
                    "weir.key-prefix",
                    "'" + prefix + "' cannot start a key. Set it to at most " + MAX_PREFIX_LENGTH
                            + " characters with no braces, which would put every key in one Cluster slot");
        }
        return prefix.replaceFirst(":+$", "");
    }
}
