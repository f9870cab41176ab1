package dev.weir.protocols.internal.grpc;

import dev.weir.internal.config.Problems;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Stops start-up where an application that serves only gRPC has {@code paths} for its methods, which would limit
 * nothing. Other paths pass, as they may be for a web application that shares the settings.
 */
public final class GrpcPaths {

    /** Its first segment is a wildcard, or has a dot as a service's name does. */
    private static final Pattern OF_A_SERVICE = Pattern.compile("\\s*/(\\*|[^/.]+\\.).*");

    private GrpcPaths() {}

    public static void check(LimitRegistry registry, Problems problems) {
        for (NamedLimit limit : registry.all()) {
            List<String> paths = limit.definition().properties().paths();
            if (paths != null
                    && !Boolean.FALSE.equals(limit.definition().settings().enabled())
                    && paths.stream().anyMatch(OF_A_SERVICE.asMatchPredicate())) {
                problems.add(
                        "weir.limits." + limit.name() + ".paths",
                        "is for HTTP, and this application serves only gRPC. Remove it, and put @RateLimited(\"%s\") on the service's class"
                                .formatted(limit.name()));
            }
        }
    }
}
