package dev.weir.limit.internal.override;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.limit.internal.model.LimitClock;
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
    public synchronized CompletableFuture<Snapshot> run(Operation operation, String field, String text, long micros) {
        long now = clock.local();
        fields.values().removeIf(stored -> stored.expires <= now);
        long others = fields.keySet().stream()
                .filter(name -> !name.startsWith(":") && !name.equals(field))
                .count();
        if (operation == Operation.PUT && others >= MAX_OVERRIDES) {
            return CompletableFuture.failedFuture(OverrideStore.tooMany());
        }

        Stored given = new Stored(text, now + micros);
        switch (operation) {
            case READ -> {}
            case PUT -> fields.put(field, given);
            case EXTEND -> fields.merge(field, given, (old, same) -> old.expires > given.expires ? old : given);
            case REMOVE -> fields.remove(field);
            case CLEAR -> fields.clear();
        }

        Map<String, Field> live = new HashMap<>();
        fields.forEach((name, stored) -> live.put(name, new Field(stored.text, stored.expires - now)));
        return completedFuture(new Snapshot("", live));
    }

    @Override
    public boolean isShared() {
        return false;
    }
}
