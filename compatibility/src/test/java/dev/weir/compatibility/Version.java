package dev.weir.compatibility;

import dev.weir.cache.Cached;
import dev.weir.compatibility.shop.ShopApplication;
import dev.weir.testing.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;

/** A build of Weir's library. */
enum Version {
    RELEASE,
    TODAY,
    TODAY_ON_BOOT_3;

    /** Whether the release is the first, which has no value graphs, permits, blocks or overrides. */
    static boolean releaseIsTheFirst() {
        return "0.1.0".equals(System.getProperty("release.version"));
    }

    Path jar() {
        return switch (this) {
            case RELEASE -> Path.of(Objects.requireNonNull(System.getProperty("release.jar"), "Run .ci/compatibility"));
            case TODAY -> locationOf(Cached.class);
            case TODAY_ON_BOOT_3 ->
                Stream.of(classPath().split(File.pathSeparator, -1))
                        .filter(entry -> entry.contains("weir-spring-boot3-starter"))
                        .map(Path::of)
                        .findFirst()
                        .orElseThrow();
        };
    }

    /** Returns all that the shop needs to run on this build. */
    String classPath() {
        if (this != TODAY_ON_BOOT_3) {
            return System.getProperty("java.class.path").replace(TODAY.jar().toString(), jar().toString());
        }
        try {
            return String.join(
                    File.pathSeparator,
                    Files.readString(Path.of("boot3-node/target/classpath")),
                    locationOf(ShopApplication.class).toString(),
                    locationOf(ChildJvm.class).toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Path locationOf(Class<?> type) {
        return Path.of(URI.create(
                type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }
}
