package dev.weir.cache.internal.tx;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.weir.cache.internal.codec.Entities;
import jakarta.persistence.EntityManager;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.TypedValue;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** Reads the persistent properties of Hibernate's entities, in a form that {@code equals} can compare. */
final class EntityStates {

    record Id(Class<?> type, Object id) {}

    /** Among its properties, another entity stands as its id, and a collection has no order. */
    record State(Object entity, List<Object> properties) {
        boolean agreesIn(int property, State other) {
            return properties.get(property).equals(other.properties.get(property));
        }
    }

    private final EntityManager manager;
    private final SessionImplementor session;

    EntityStates(EntityManager manager) {
        this.manager = manager;
        this.session = (SessionImplementor) manager;
    }

    /** Returns the entities of this persistence unit that a value holds, at any depth, but for new ones. */
    Map<Id, State> in(@Nullable Object value) {
        Map<Id, State> found = new LinkedHashMap<>();
        Deque<Object> next = new ArrayDeque<>(Entities.in(value));
        while (!next.isEmpty()) {
            Object entity = next.pop();
            if (Hibernate.isInitialized(entity) && persisterOf(Hibernate.getClass(entity)) != null) {
                Object id = idOf(entity);
                if (id != null) {
                    found.computeIfAbsent(new Id(Hibernate.getClass(entity), id), first -> stateOf(entity, next::add));
                }
            }
        }
        return found;
    }

    boolean isManaged(Id id) {
        return session.getPersistenceContextInternal()
                .containsEntity(session.generateEntityKey(id.id(), knownPersisterOf(id.type())));
    }

    /** Returns the state of the managed entity, which is loaded if need be, or null if there is none. */
    @Nullable
    State find(Id id) {
        Object managed = manager.find(id.type(), id.id());
        return managed == null ? null : stateOf(managed, other -> {});
    }

    private State stateOf(Object entity, Consumer<Object> associated) {
        Object own = Hibernate.unproxy(entity);
        EntityPersister persister = knownPersisterOf(own.getClass());
        return new State(own, comparable(persister.getPropertyTypes(), persister.getValues(own), associated));
    }

    private List<Object> comparable(Type[] types, Object[] values, Consumer<Object> associated) {
        return IntStream.range(0, types.length)
                .mapToObj(i -> comparable(types[i], values[i], associated))
                .toList();
    }

    private Object comparable(Type type, @Nullable Object value, Consumer<Object> associated) {
        if (type instanceof CollectionType collection) {
            Type element = collection.getElementType(session.getFactory());
            Stream<Object> elements = value instanceof Map<?, ?> map
                    ? map.entrySet().stream()
                            .map(each -> Arrays.asList(each.getKey(), comparable(element, each.getValue(), associated)))
                    : value instanceof Collection<?> all
                            ? all.stream().map(each -> comparable(element, each, associated))
                            : Stream.ofNullable(value);
            return elements.collect(groupingBy(identity(), counting()));
        }
        if (value == null) {
            return Optional.empty();
        }
        if (type.isAssociationType()) {
            associated.accept(value);
            return Optional.ofNullable(idOf(value)).orElse(value);
        }
        return type instanceof ComponentType embedded
                ? comparable(embedded.getSubtypes(), embedded.getPropertyValues(value), associated)
                : new TypedValue(type, value);
    }

    private @Nullable Object idOf(Object entity) {
        return manager.getEntityManagerFactory().getPersistenceUnitUtil().getIdentifier(entity);
    }

    private @Nullable EntityPersister persisterOf(Class<?> type) {
        return session.getFactory().getMappingMetamodel().findEntityDescriptor(type);
    }

    private EntityPersister knownPersisterOf(Class<?> type) {
        return session.getFactory().getMappingMetamodel().getEntityDescriptor(type);
    }
}
