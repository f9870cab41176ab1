package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes the valid values under one Redis key, whatever their type. It decodes none, and does not count as a read. */
record EntryInspector(EntryScripts scripts, CacheClock clock) {

    CompletableFuture<List<EntryInfo>> describe(EntryAddress address, CachePolicy policy) {
        return scripts.peek(address).thenCompose(reply -> {
            byte[] string = reply.string();
            List<EntryRecord> records = string == null ? null : EntryRecord.readAll(string);
            long now = clock.millis(reply.nowMicros() / 1000);
            CompletableFuture<List<EntryInfo>> found = completedFuture(List.of());
            for (EntryRecord record : Objects.requireNonNullElse(records, List.<EntryRecord>of())) {
                EntryInfo info = infoOf(record, address, policy, now);
                if (info != null) {
                    found = found.thenCombine(
                            isValid(record, info.address()),
                            (others, valid) -> valid
                                    ? Stream.concat(others.stream(), Stream.of(info))
                                            .toList()
                                    : others);
                }
            }
            return found;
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
        List<String> tags =
                record.tags().isEmpty() ? List.of() : List.of(record.tags().split(" ", -1));
        return new EntryInfo(
                address.withTags(tags).withTables(record.tables().tables()),
                Math.max(0, now - record.writtenMillis()),
                Math.min(remaining, untilIdle),
                record.end() - record.payloadStart());
    }

    private CompletableFuture<Boolean> isValid(EntryRecord record, EntryAddress withTags) {
        return scripts.peek(withTags).thenCompose(reply -> {
            boolean valid = record.isValidUnder(reply.versions());
            return valid && !withTags.tables().isEmpty() ? record.tables().areCurrent(scripts) : completedFuture(valid);
        });
    }
}
