package dev.weir.cache.internal.codec.type;

import dev.weir.cache.CacheCodec;
import dev.weir.cache.internal.codec.UnfitException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import tools.jackson.core.io.SerializedString;

/** Builds the codecs for one declared type, and the description of it from which its shape is computed. */
public final class TypeCodecBuilder {

    private final Map<Class<?>, CacheCodec<?>> plugged;
    private final Adapters adapters = new Adapters(this::codec);
    private final Map<String, TypeCodec> built = new HashMap<>();
    private final StringBuilder description = new StringBuilder();

    public TypeCodecBuilder(Map<Class<?>, CacheCodec<?>> plugged) {
        this.plugged = plugged;
    }

    /** Equal on two nodes only if they read the same JSON as the same value. */
    public String description() {
        return Adapters.withStoredNames(description.toString());
    }

    /** Returns null if the type does not say enough to read a value back. */
    public @Nullable TypeCodec codecOrNull(ResolvableType declared) {
        try {
            return codec(declared);
        } catch (UnfitException open) {
            return null;
        }
    }

    private TypeCodec codec(ResolvableType declared) {
        ResolvableType type = Types.plain(declared);
        String name = type.toString();
        description.append(name).append('(');
        TypeCodec codec = built.get(name);
        if (codec == null) {
            RecursiveCodec early = new RecursiveCodec();
            built.put(name, early);
            codec = choice(type);
            early.resolve(codec);
            built.put(name, codec);
        }
        description.append(')');
        return codec;
    }

    /** A type whose values may be of several classes. */
    private TypeCodec choice(ResolvableType type) {
        Class<?> raw = type.toClass();
        List<Class<?>> classes =
                plugged.containsKey(raw) || ScalarCodec.BUILT_IN.containsKey(raw) ? List.of() : classesOf(raw);
        if (classes.isEmpty()) {
            return exact(type);
        }
        List<ChoiceCodec.Option> options = new ArrayList<>();
        for (Class<?> option : classes) {
            description.append('|').append(option.getName());
            // The declared class may be one of the options. exact() keeps it from being expanded again.
            options.add(new ChoiceCodec.Option(option, exact(option == raw ? type : Types.specialise(type, option))));
        }
        return new ChoiceCodec(raw, options);
    }

    private static List<Class<?>> classesOf(Class<?> raw) {
        if (raw == Collection.class || raw == Iterable.class) {
            return List.of(Set.class, Collection.class);
        } else if (!Adapters.implementationsOf(raw).isEmpty()) {
            return Adapters.implementationsOf(raw);
        } else if (!isJavaClass(raw)) {
            return Types.subclassesListedBy(raw);
        } else if (raw == Object.class || Modifier.isAbstract(raw.getModifiers())) {
            // Object, Number, Serializable and the like hold any built-in type that fits them.
            List<Class<?>> containers = raw == Object.class ? List.of(List.class, Set.class, Map.class) : List.of();
            return Stream.<Collection<Class<?>>>of(ScalarCodec.BUILT_IN.keySet(), Adapters.DATES, containers)
                    .flatMap(Collection::stream)
                    .filter(raw::isAssignableFrom)
                    .toList();
        }
        return List.of();
    }

    /** A type whose values are of exactly its class. */
    public TypeCodec exact(ResolvableType type) {
        Class<?> raw = type.toClass();
        CacheCodec<?> own = plugged.get(raw);
        if (own != null) {
            description.append(" codec ").append(own.version());
            return new PluggedCodec<>(own);
        }
        if (raw.isEnum()) {
            EnumNames.of(raw).forEach(name -> description.append(' ').append(name));
            return ScalarCodec.ofEnum(raw);
        }
        TypeCodec known = ScalarCodec.BUILT_IN.containsKey(raw) ? ScalarCodec.BUILT_IN.get(raw) : adapters.find(type);
        if (known != null) {
            return known;
        }
        if (raw.isArray()) {
            return new ArrayCodec<>(raw, codec(type.getComponentType()));
        }
        ResolvableType element = type.asCollection().getGeneric(0);
        var collections = Containers.collections(raw, element.toClass());
        if (collections != null) {
            return new CollectionCodec(raw, collections, codec(element));
        }
        ResolvableType key = type.asMap().getGeneric(0);
        var maps = Containers.maps(raw, key.toClass());
        return maps != null
                ? new MapCodec(raw, maps, codec(key), codec(type.asMap().getGeneric(1)))
                : object(type);
    }

    private TypeCodec object(ResolvableType type) {
        Class<?> raw = type.toClass();
        if (isJavaClass(raw) || Modifier.isAbstract(raw.getModifiers())) {
            throw open(raw);
        }
        List<ObjectCodec.Member> members = new ArrayList<>();
        List<Field> transients = new ArrayList<>();
        for (Field field : Fields.of(raw)) {
            if (field.getName().startsWith("this$")
                    || isJavaClass(field.getDeclaringClass())
                    || !field.trySetAccessible()) {
                throw open(raw);
            } else if (Modifier.isTransient(field.getModifiers())) {
                transients.add(field);
                continue;
            }
            description.append(' ').append(field.getName()).append(':');
            TypeCodec codec = codec(ResolvableType.forField(field, type));
            members.add(new ObjectCodec.Member(field, new SerializedString(field.getName()), codec));
        }
        return new ObjectCodec(raw, members, transients);
    }

    /** Narrower than {@code TrustedClasses.isJdk}. It decides stored shapes, so it cannot change. */
    private static boolean isJavaClass(Class<?> type) {
        return !type.isArray() && !type.isEnum() && type.getName().startsWith("java.");
    }

    private static UnfitException open(Class<?> type) {
        return new UnfitException("is declared as " + type.getName() + ", which does not say what fields to read back");
    }
}
