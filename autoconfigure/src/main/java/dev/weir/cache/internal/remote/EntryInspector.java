package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import dev.weir.internal.async.Futures;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Describes the valid values under one Redis key, whatever their type. It decodes none, and does not count as a read.
 */
record EntryInspector(EntryScripts scripts, CacheClock clock) {

    CompletableFuture<List<EntryInfo>> describe(EntryAddress address, CachePolicy policy) {
        return scripts.peek(address).thenCompose(reply -> {
            long now = clock.millis(reply.nowMicros() / 1000);
            List<CompletableFuture<Optional<EntryInfo>>> found = EntryRecord.readAny(reply.string()).stream()
                    .map(record -> ifValid(record, infoOf(record, address, policy, now)))
                    .toList();
            return Futures.all(found)
                    .thenApply(done ->
                            found.stream().flatMap(info -> info.join().stream()).toList());
        });
    }

    /** Returns null for a record that has expired. */
    private static @Nullable EntryInfo infoOf(EntryRecord record, EntryAddress address, CachePolicy policy, long now) {
        long remaining = record.expiresMillis() - now;
        long untilIdle = policy.maxIdle().isZero() || record.readMillis() == 0
                ? Long.MAX_VALUE
                : record.readMillis() + policy.idleLifeMillis() - now;
        if (untilIdle <= 0 || remaining + policy.staleIfError().toMillis() <= 0) {
            return null;
        }
        return new EntryInfo(
                address.withTags(record.tagList()).withTables(record.tables().tables()),
                Math.max(0, now - record.writtenMillis()),
                Math.min(remaining, untilIdle),
                record.end() - record.payloadStart());
    }

    private CompletableFuture<Optional<EntryInfo>> ifValid(EntryRecord record, @Nullable EntryInfo info) {
        if (info == null) {
            return completedFuture(Optional.empty());
        }
        return scripts.peek(info.address())
                .thenCompose(reply -> {
                    boolean valid = record.isValidUnder(reply.versions());
                    return valid && !info.address().tables().isEmpty()
                            ? record.tables().areCurrent(scripts)
                            : completedFuture(valid);
                })
                .thenApply(valid -> valid ? Optional.of(info) : Optional.empty());
    }
}
