package dev.weir.limit.internal.override;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Where the nodes share their overrides: fields of text that expire. Each call answers with all that is stored. In an
 * outage its futures fail with {@code RedisUnavailableException}.
 */
public interface OverrideStore {

    int MAX_OVERRIDES = 1000;

    /** A field's text, and the microseconds until it expires. */
    record Field(String text, long timeLeft) {}

    /** All live fields by name. The version changes whenever they do, and is empty when nothing is stored. */
    record Snapshot(String version, Map<String, Field> fields) {}

    /** Gives the snapshot, unless the version is still the one given. */
    CompletableFuture<Optional<Snapshot>> readIfChanged(String version);

    /** Fails with {@link #tooMany} if the field is new and the store is full. */
    CompletableFuture<Snapshot> put(String field, String text, long micros);

    /** Makes a field that is no override live for at least this long. Its name starts with a colon. */
    CompletableFuture<Snapshot> extend(String field, long micros);

    CompletableFuture<Snapshot> remove(String field);

    CompletableFuture<Snapshot> clear();

    /** Returns whether other nodes read it too. */
    boolean isShared();

    static IllegalStateException tooMany() {
        return new IllegalStateException("There are " + MAX_OVERRIDES
                + " overrides already, which is the most. Remove one, or put lasting differences in tiers");
    }
}
