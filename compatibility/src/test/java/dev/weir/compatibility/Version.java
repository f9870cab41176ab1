package dev.weir.compatibility;

import dev.weir.cache.Cached;
import java.net.URI;
import java.nio.file.Path;
import java.util.Objects;

/** A build of Weir's library. */
enum Version {
    RELEASE,
    TODAY;

    Path jar() {
        return this == RELEASE
                ? Path.of(Objects.requireNonNull(System.getProperty("release.jar"), "Run .ci/compatibility"))
                : Path.of(URI.create(Cached.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toString()));
    }
}
