package dev.weir.cache.internal.tx;

import dev.weir.internal.Classpath;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The connections, sessions and {@code EntityManager}s that Spring has bound to this thread. */
final class ThreadResources {

    static final boolean JPA =
            Classpath.has("org.springframework.orm.jpa.EntityManagerHolder", "jakarta.persistence.EntityManager");

    private static final List<String> NO_DATABASE = List.of(
            "org.springframework.jms.",
            "org.springframework.amqp.",
            "org.springframework.kafka.",
            "org.springframework.data.redis.");

    private ThreadResources() {}

    /** Returns the {@code EntityManager}s that are bound to this thread. */
    static List<BoundEntityManager> entityManagers() {
        Map<Object, Object> resources = TransactionSynchronizationManager.getResourceMap();
        return !JPA || resources.isEmpty()
                ? List.of()
                : resources.values().stream()
                        .map(BoundEntityManager::in)
                        .filter(Objects::nonNull)
                        .toList();
    }

    /**
     * Returns the class names of the connections and sessions that are bound to this thread and may read a database.
     */
    static Stream<String> databaseResources() {
        return TransactionSynchronizationManager.getResourceMap().values().stream()
                .filter(ResourceHolder.class::isInstance)
                .map(resource -> resource.getClass().getName())
                .filter(name -> NO_DATABASE.stream().noneMatch(name::startsWith));
    }
}
