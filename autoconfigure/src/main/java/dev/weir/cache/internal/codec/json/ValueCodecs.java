package dev.weir.cache.internal.codec.json;

import dev.weir.cache.CacheCodec;
import dev.weir.cache.internal.codec.DeclaredType;
import dev.weir.cache.internal.codec.JsonVisibility;
import dev.weir.cache.internal.codec.MixIns;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.graph.GraphCodec;
import dev.weir.cache.internal.codec.graph.Leaves;
import dev.weir.cache.internal.codec.node.NodeCodecs;
import dev.weir.cache.internal.codec.node.TrustedClasses;
import dev.weir.cache.internal.codec.type.Constants;
import dev.weir.cache.internal.codec.type.TypeCodec;
import dev.weir.cache.internal.codec.type.TypeCodecBuilder;
import dev.weir.cache.internal.codec.type.Types;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.util.DigestUtils;

/** Makes the codec for each declared type, once. There are as many as the application's code declares types. */
public final class ValueCodecs {

    private final Map<Class<?>, CacheCodec<?>> plugged = new HashMap<>();
    private final Map<String, ValueCodec<Object>> byType = new ConcurrentHashMap<>();
    private final TrustedClasses trusted;
    private final NodeCodecs nodes;
    private final Leaves leaves;
    private final JsonVisibility visibility;

    public ValueCodecs(Collection<? extends CacheCodec<?>> codecs, TrustedClasses trusted, MixIns mixIns) {
        for (CacheCodec<?> codec : codecs) {
            CacheCodec<?> other = plugged.put(codec.type(), codec);
            if (other != null) {
                throw new IllegalStateException("Two CacheCodec beans store "
                        + codec.type().getName() + ": " + other.getClass().getName() + " and "
                        + codec.getClass().getName() + ". Remove one.");
            }
        }
        this.trusted = trusted;
        this.visibility = new JsonVisibility(mixIns);
        plugged.keySet().forEach(trusted::stored);
        this.nodes = new NodeCodecs(trusted.view());
        this.leaves = new Leaves(plugged, trusted.view());
    }

    /** Returns the codec for a declared type, whose classes this node now trusts. */
    public ValueCodec<Object> of(ResolvableType declared) {
        ResolvableType type = Types.plain(declared);
        return byType.computeIfAbsent(type.toString(), name -> compile(type, DeclaredType.of(type)));
    }

    /** Returns a codec that shares entries with that of a declared type, but takes values of any other type too. */
    public ValueCodec<Object> widened(ResolvableType declared) {
        ResolvableType type = Types.plain(declared);
        return byType.computeIfAbsent("any " + type, name -> compile(type, DeclaredType.ANY));
    }

    /** Returns a codec for any value, with a shape of its own, for Spring's keys that are a single collection. */
    public ValueCodec<Object> ofLoneLists() {
        return new GraphCodec(shapeOf("graph of a lone list"), DeclaredType.ANY, nodes, leaves, trusted, visibility);
    }

    /**
     * Takes note of a bean with cached methods: its package and the declared type are trusted, and its constants known.
     */
    public void trust(Class<?> owner, ResolvableType declared) {
        trusted.trustPackage(owner.getPackageName());
        nodes.addBean(owner);
        Constants.addHolder(owner);
        declare(Types.plain(declared));
    }

    /** Trusts a type that the application's code names. */
    public void declare(ResolvableType type) {
        trusted.declare(type.toClass());
        Stream.of(type.isArray() ? new ResolvableType[] {type.getComponentType()} : type.getGenerics())
                .forEach(this::declare);
    }

    private ValueCodec<Object> compile(ResolvableType type, DeclaredType accepted) {
        declare(type);
        TypeCodecBuilder builder = new TypeCodecBuilder(plugged);
        TypeCodec codec =
                type.toClass() == Object.class && !plugged.containsKey(Object.class) ? null : builder.codecOrNull(type);
        String shape = shapeOf(codec == null ? "graph " + type : builder.description());
        GraphCodec graphs = new GraphCodec(shape, accepted, nodes, leaves, trusted, visibility);
        return codec == null ? graphs : new JsonCodec(codec, graphs);
    }

    private static String shapeOf(String description) {
        return DigestUtils.md5DigestAsHex((ValueCodec.FORMAT + " " + description).getBytes(StandardCharsets.UTF_8))
                .substring(0, 16);
    }
}
