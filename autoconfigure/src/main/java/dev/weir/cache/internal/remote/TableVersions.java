package dev.weir.cache.internal.remote;

import static java.util.Objects.requireNonNull;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.Writers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The tables that an entry depends on, and the digest of their versions when it was loaded.
 *
 * @param tables sorted {@link TableNames}
 */
record TableVersions(List<String> tables, long digest) {

    static final TableVersions NONE = new TableVersions(List.of(), 0);

    /**
     * Gives the versions for a value that was read from a {@link System#nanoTime()} on, or null if a table may have
     * changed since. A load's tables are known only when it ends, so their marks take the place of a fence.
     */
    static CompletableFuture<@Nullable TableVersions> take(
            EntryScripts scripts, List<String> tables, long sinceNanos, long lifeMillis) {
        if (tables.isEmpty()) {
            return CompletableFuture.<@Nullable TableVersions>completedFuture(NONE);
        }
        EntryAddress address = scripts.addressOfTables(tables);
        return scripts.readTables(address, Writers.newToken(), lifeMillis)
                .<@Nullable TableVersions>thenApply(reply -> scripts.mayHaveChanged(address, reply, sinceNanos)
                        ? null
                        : new TableVersions(
                                tables, requireNonNull(reply.versions()).digest(true)));
    }

    /** Asks Redis whether the tables still have these versions. */
    CompletableFuture<Boolean> areCurrent(EntryScripts scripts) {
        return scripts.readTables(scripts.addressOfTables(tables), "", 0)
                .thenApply(reply -> reply.versions() != null && reply.versions().digest(true) == digest);
    }
}
