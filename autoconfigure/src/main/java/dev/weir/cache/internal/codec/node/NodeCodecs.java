package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Constants;
import dev.weir.cache.internal.codec.type.Containers;
import dev.weir.cache.internal.codec.type.Fields;
import dev.weir.cache.internal.codec.type.LazyLoading;
import java.io.Serializable;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.SpringProxy;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Component;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** Chooses the codec for an object by its class, and for a stored object by its codec's id. */
public final class NodeCodecs {
    /** Such an object stands for something that is open or running in this JVM. */
    private static final List<Class<?>> NODE_LOCAL = List.of(
            AutoCloseable.class,
            Thread.class,
            ClassLoader.class,
            Future.class,
            Publisher.class,
            Iterator.class,
            Executor.class,
            SerializedLambda.class,
            SpringProxy.class);

    private final Trust trusted;
    private final NodeCodec classes;
    private final Set<Class<?>> beans = ConcurrentHashMap.newKeySet();
    private final Map<String, NodeCodec> byId = new ConcurrentHashMap<>();
    private final Map<Class<?>, NodeCodec> byClass = new ConcurrentHashMap<>();
    private final Map<Class<?>, NodeCodec> byProjection = new ConcurrentHashMap<>();

    public NodeCodecs(Trust trusted) {
        this.trusted = trusted;
        this.classes = StandInNode.ofClasses(trusted);
        Stream.of(ContainerNode.ALL, StandInNode.ALL, List.of(classes))
                .flatMap(List::stream)
                .forEach(codec -> byId.put(codec.id(), codec));
        if (KotlinDetector.isKotlinPresent()) {
            byId.put(LazyNode.ID, new LazyNode());
        }
    }

    /**
     * A bean belongs to its JVM and may hold secrets, so a value that refers to one, as an inner class does, is not
     * stored.
     */
    public void addBean(Class<?> type) {
        beans.add(type);
    }

    /**
     * Returns what is stored in a value's place: the entity behind a loaded proxy, or a copy of a sorted view or a
     * query's row.
     */
    public static Object unwrap(Object value) {
        Object loaded = LazyLoading.loaded(value);
        String name = loaded.getClass().getName();
        if (loaded instanceof Map<?, ?> row
                && name.startsWith("org.springframework.data.")
                && name.endsWith("TupleBackedMap")) {
            Map<String, @Nullable Object> columns = new LinkedHashMap<>();
            row.forEach((column, cell) -> columns.put((String) column, cell));
            Map<String, @Nullable Object> copy = Containers.ignoresCase(row::containsKey, columns.keySet())
                    ? new LinkedCaseInsensitiveMap<>()
                    : new LinkedHashMap<>();
            copy.putAll(columns);
            return copy;
        }
        if (name.startsWith("org.hibernate.") || (name.startsWith("java.") && !(loaded instanceof Serializable))) {
            return loaded instanceof SortedSet<?> set
                    ? new TreeSet<>(set)
                    : loaded instanceof SortedMap<?, ?> map ? new TreeMap<>(map) : loaded;
        }
        return loaded;
    }

    /** Throws {@link UnfitException} if the value has no meaning on another node. */
    public NodeCodec of(Object value) {
        Class<?> type = value.getClass();
        Class<?> projected = ProjectionNode.interfaceOf(value);
        if (projected != null) {
            return byProjection.computeIfAbsent(projected, ProjectionNode::of);
        }
        NodeCodec known = byClass.get(type);
        boolean isContainer = known instanceof ContainerNode || (known == null && ContainerNode.of(type) != null);
        if (!isContainer && !type.isHidden() && Constants.nameOf(value) != null) {
            return new ConstantNode(type);
        }
        if (isContainer && ContainerNode.hidesOwnRules(value)) {
            return new SerializedNode(type, trusted);
        }
        return known != null ? known : byClass.computeIfAbsent(type, this::forClass);
    }

    /** Throws {@link UnfitException} unless the id names a trusted class that has the same structure here. */
    public NodeCodec withId(String id) {
        NodeCodec known = byId.get(id);
        if (known != null) {
            return known;
        }
        String[] words = id.split(" ", 3);
        Class<?> type = words[0].equals("projection") ? trusted.toProject(words[1]) : trusted.toBuild(words[1]);
        NodeCodec codec = switch (words[0]) {
            case "constant" -> new ConstantNode(type);
            case "projection" -> ProjectionNode.of(type);
            case "serial" -> ContainerNode.of(type) != null ? new SerializedNode(type, trusted) : forClass(type);
            default -> forClass(type);
        };
        if (!codec.id().equals(id)) {
            throw UnfitException.otherVersion(type);
        }
        byId.put(id, codec);
        return codec;
    }

    private NodeCodec forClass(Class<?> type) {
        if (type.isArray()) {
            return new ArrayNode(type);
        }
        NodeCodec container = ContainerNode.of(type);
        if (container != null || type == Class.class) {
            return container != null ? container : classes;
        }
        if (type.getName().matches("kotlin\\.\\w+LazyImpl")) {
            return Objects.requireNonNull(byId.get(LazyNode.ID));
        }
        if (type.getName().startsWith("org.hibernate.proxy.")) {
            throw LazyLoading.notLoaded();
        }
        if (type.isHidden()
                || beans.contains(type)
                || AnnotatedElementUtils.hasAnnotation(type, Component.class)
                || type == Object.class
                || Proxy.isProxyClass(type)
                // PageHelper's pages are lists that can be closed.
                || (!ArrayList.class.isAssignableFrom(type)
                        && NODE_LOCAL.stream().anyMatch(local -> local.isAssignableFrom(type)))) {
            throw nodeLocal(type);
        }
        boolean serializable = Serializable.class.isAssignableFrom(type);
        if (TrustedClasses.isJdk(type)) {
            NodeCodec codec = serializable ? new SerializedNode(type, trusted) : StandInNode.of(type);
            if (codec == null) {
                throw nodeLocal(type);
            }
            return codec;
        }
        // An anonymous class is named by its position, which may stand for other code in the next build.
        if (type.isAnonymousClass()) {
            throw nodeLocal(type);
        }
        // The serial form of a JSON tree is its text, which forgets the types of its numbers.
        return forFields(type, serializable && !SerialClass.isJsonTree(type));
    }

    private NodeCodec forFields(Class<?> type, boolean serializable) {
        List<Field> stored = new ArrayList<>();
        List<Field> transients = new ArrayList<>();
        boolean closed = false;
        for (Field field : Fields.of(type)) {
            boolean open = TrustedClasses.isOpen(field);
            if (open) {
                (Modifier.isTransient(field.getModifiers()) ? transients : stored).add(field);
            }
            // AbstractList and AbstractMap keep only a count of changes, and views.
            closed |= !open
                    && field.getDeclaringClass() != AbstractList.class
                    && field.getDeclaringClass() != AbstractMap.class;
        }
        // A collection's transient fields are its views, which it makes again when asked.
        boolean hasViews =
                !transients.isEmpty() && (Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type));
        if (serializable && (closed || hasViews || (!type.isRecord() && SerialClass.hasOwnForm(type)))) {
            return new SerializedNode(type, trusted);
        }
        if (closed) {
            throw nodeLocal(type);
        }
        return type.isRecord() ? new RecordNode(type, stored) : new ClassNode(type, stored, transients);
    }

    private static UnfitException nodeLocal(Class<?> type) {
        boolean lambda = type.isHidden() || type == SerializedLambda.class;
        return new UnfitException("is a " + (lambda ? "lambda" : type.getName())
                + ", which Weir cannot build on another node; add a CacheCodec bean if it has a stored form");
    }
}
