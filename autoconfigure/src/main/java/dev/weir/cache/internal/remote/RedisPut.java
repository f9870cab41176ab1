package dev.weir.cache.internal.remote;

import static java.util.Objects.requireNonNull;

import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One put to Redis. It takes the versions that its record needs, and then stores that. See {@link EntryStore#put}. */
record RedisPut(
        RedisRead.Parts parts,

        CachePolicy policy,
        EntryAddress address,
        Payload payload,
        LongSupplier ttlMillis,
        boolean reloadable,
        @Nullable Long sinceNanos)
        implements EntryStore.Put {

    @Override
    public CompletableFuture<EntryStore.Fill> send(String writer) {
        List<InvalidationTarget> entry = List.of(parts.layout().entry(address));
        long since = sinceNanos == null ? System.nanoTime() : sinceNanos;
        return TableVersions.take(parts.scripts(), address.tables(), since, policy.keepMillis(ttlMillis.getAsLong()))
                .thenCompose(tables -> parts.scripts()
                        .read(address, EntryScripts.Action.VERSIONS, Writers.newToken(), Args.of(writer))
                        .thenCompose(versions -> store(writer, tables, versions)))
                .thenCompose(stored -> invalidateInClear(writer).thenApply(done -> stored))
                .whenComplete((stored, failure) -> {
                    if (failure == null) {
                        parts.stamps().invalidate(entry, writer);
                    } else {
                        parts.invalidator().invalidateLater(entry);
                    }
                })
                .handle(EntryStore.Fill::of);
    }

    /** {@code tables} is null if one of them has changed since the value was current. */
    private CompletableFuture<Boolean> store(String writer, @Nullable TableVersions tables, Fetched reply) {
        EntryScripts scripts = parts.scripts();
        long ttl = ttlMillis.getAsLong();
        byte[] body = EntryRecord.write(
                address,
                true,
                requireNonNull(reply.versions()).digest(reloadable),
                parts.nowMillis(address),
                ttl,
                !policy.maxIdle().isZero(),
                Objects.requireNonNullElse(tables, TableVersions.NONE),
                payload);
        long began = sinceNanos == null ? reply.nowMicros() : scripts.micros(address, sinceNanos);
        boolean overtaken =
                tables == null || (sinceNanos != null && scripts.mayHaveChanged(address, reply, sinceNanos));
        return scripts.put(address, writer, began, overtaken, policy.keepMillis(ttl), body);
    }

    /** Removes what an older release has under a secret key. It comes last, so that the key is never empty. */
    private CompletableFuture<?> invalidateInClear(String writer) {
        InvalidationTarget clear = parts.layout().entry(address).inClear();
        return clear == null ? Futures.DONE : parts.invalidator().invalidate(List.of(clear), writer);
    }
}
