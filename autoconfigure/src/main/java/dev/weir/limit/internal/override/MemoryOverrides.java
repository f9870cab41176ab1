package dev.weir.limit.internal.override;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.limit.internal.model.LimitClock;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The overrides of a node that runs without Redis. */
public final class MemoryOverrides implements OverrideStore {

    private record Stored(String text, long expires) {}

    private final Map<String, Stored> fields = new HashMap<>();
    private final LimitClock clock;

    public MemoryOverrides(LimitClock clock) {
        this.clock = clock;
    }

    /** Nobody else changes them. */
    @Override
    public CompletableFuture<Optional<Snapshot>> readIfChanged(String version) {
        return completedFuture(Optional.empty());
    }

    @Override
    public synchronized CompletableFuture<Snapshot> put(String field, String text, long micros) {
        long others = snapshot().fields().keySet().stream()
                .filter(name -> !name.startsWith(":") && !name.equals(field))
                .count();
        if (others >= MAX_OVERRIDES) {
            return CompletableFuture.failedFuture(OverrideStore.tooMany());
        }
        fields.put(field, new Stored(text, clock.local() + micros));
        return completedFuture(snapshot());
    }

    @Override
    public synchronized CompletableFuture<Snapshot> extend(String field, long micros) {
        fields.merge(
                field,
                new Stored("", clock.local() + micros),
                (old, given) -> old.expires > given.expires ? old : given);
        return completedFuture(snapshot());
    }

    @Override
    public synchronized CompletableFuture<Snapshot> remove(String field) {
        fields.remove(field);
        return completedFuture(snapshot());
    }

    @Override
    public synchronized CompletableFuture<Snapshot> clear() {
        fields.clear();
        return completedFuture(snapshot());
    }

    @Override
    public boolean isShared() {
        return false;
    }

    private Snapshot snapshot() {
        long now = clock.local();
        fields.values().removeIf(stored -> stored.expires <= now);
        Map<String, Field> live = new HashMap<>();
        fields.forEach((name, stored) -> live.put(name, new Field(stored.text, stored.expires - now)));
        return new Snapshot("", live);
    }
}
