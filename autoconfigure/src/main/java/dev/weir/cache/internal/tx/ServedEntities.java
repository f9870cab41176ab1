package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.internal.async.Result;
import jakarta.persistence.EntityManager;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.util.function.SingletonSupplier;

/** The copies of entities in one hit. It writes their edits, as the {@code EntityManager} would have after a miss. */
final class ServedEntities {

    private final Changes.Parts application;
    private final EntityManager manager;
    private final LocalEntry<?> entry;
    private final @Nullable Object value;

    /** Two unedited copies of the value. */
    private final Supplier<List<Result<?>>> originals;

    /** The states that have no unsaved edit. Null until the first commit. */
    private @Nullable Map<EntityStates.Id, EntityStates.State> saved;

    @SuppressWarnings({"ReferenceEquality", "ReturnValueIgnored"})
    ServedEntities(Changes.Parts application, EntityManager manager, LocalEntry<?> entry, @Nullable Object value) {
        this.application = application;
        this.manager = manager;
        this.entry = entry;
        this.value = value;
        this.originals = SingletonSupplier.of(() -> List.<Result<?>>of(entry.copyAnyway(), entry.copyAnyway()));
        if (value == entry.value()) {
            // The caller has the entry's own instance, so later copies would have its edits.
            originals.get();
        }
    }

    /** Merges the edited entities, and has the transaction invalidate their entry. */
    void saveEdits(Transaction transaction) {
        if (!manager.isOpen()
                || ThreadResources.entityManagers().stream()
                        .noneMatch(bound -> bound.target().equals(manager))
                || !manager.isJoinedToTransaction()) {
            return;
        }
        EntityStates states = new EntityStates(manager);
        Map<EntityStates.Id, EntityStates.State> cached =
                states.in(originals.get().get(0).value());
        Map<EntityStates.Id, EntityStates.State> twin =
                states.in(originals.get().get(1).value());
        Map<EntityStates.Id, EntityStates.State> before = Objects.requireNonNullElse(saved, cached);
        Map<EntityStates.Id, EntityStates.State> now = states.in(value);
        List<Object> toMerge = new ArrayList<>();
        cached.forEach((id, original) -> {
            EntityStates.State old = before.get(id);
            EntityStates.State current = now.get(id);
            if (old == null || current == null) {
                return;
            }
            // A property whose class has no equals differs even between two fresh copies, and so tells nothing.
            List<Integer> comparable = IntStream.range(0, original.properties().size())
                    .filter(i -> original.agreesIn(i, twin.getOrDefault(id, original)))
                    .boxed()
                    .toList();
            List<Integer> edited =
                    comparable.stream().filter(i -> !old.agreesIn(i, current)).toList();
            if (!edited.isEmpty()) {
                transaction.add(
                        application,
                        changes ->
                                changes.invalidate(List.of(application.layout().entry(entry.address()))));
                if (needsMerge(states, id, old, comparable, edited)) {
                    toMerge.add(current.entity());
                }
            }
        });
        toMerge.forEach(manager::merge);
        saved = now;
    }

    /** A merge writes every property, so it is safe only if the row still is as the copy was. Otherwise this throws. */
    private static boolean needsMerge(
            EntityStates states,
            EntityStates.Id id,
            EntityStates.State old,
            List<Integer> comparable,
            List<Integer> edited) {
        boolean wasManaged = states.isManaged(id);
        EntityStates.State row = states.find(id);
        if (row == null || (wasManaged && edited.stream().noneMatch(i -> old.agreesIn(i, row)))) {
            // It has been deleted, or the application has saved the edits itself.
            return false;
        }
        if (comparable.stream().allMatch(i -> old.agreesIn(i, row))) {
            return true;
        }
        throw new OptimisticLockingFailureException("A cached " + id.type().getSimpleName()
                + " was edited, but its row has changed since it was cached. The entry is now invalidated, so try"
                + " again. To prevent this, load the entity inside the transaction that edits it");
    }
}
