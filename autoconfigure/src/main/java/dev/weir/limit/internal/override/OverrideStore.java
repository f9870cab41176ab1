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

    enum Operation {
        READ,
        /** Fails with {@link #tooMany} if the field is new and the store is full. */
        PUT,
        /** Makes a field that is no override live for at least this long. Its name starts with a colon. */
        EXTEND,
        REMOVE,
        CLEAR
    }

    /** A field's text, and the microseconds until it expires. */
    record Field(String text, long timeLeft) {}

    /** All live fields by name. The version changes whenever they do, and is empty when nothing is stored. */
    record Snapshot(String version, Map<String, Field> fields) {}

    /** Gives the snapshot, unless the version is still the one given. */
    CompletableFuture<Optional<Snapshot>> readIfChanged(String version);

    /** Takes the text and the life of the field, where the operation has them. */
    CompletableFuture<Snapshot> run(Operation operation, String field, String text, long micros);

    /** Returns whether other nodes read it too. */
    boolean isShared();

    static IllegalStateException tooMany() {
        return new IllegalStateException("There are " + MAX_OVERRIDES
                + " overrides already, which is the most. Remove one, or put lasting differences in tiers");
    }
}
