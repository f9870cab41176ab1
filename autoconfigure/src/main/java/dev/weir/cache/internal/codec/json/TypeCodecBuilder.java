package dev.weir.cache.internal.codec.json;

import dev.weir.cache.CacheCodec;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.ArrayCodec;
import dev.weir.cache.internal.codec.type.ChoiceCodec;
import dev.weir.cache.internal.codec.type.CollectionCodec;
import dev.weir.cache.internal.codec.type.Containers;
import dev.weir.cache.internal.codec.type.MapCodec;
import dev.weir.cache.internal.codec.type.ObjectCodec;
import dev.weir.cache.internal.codec.type.PluggedCodec;
import dev.weir.cache.internal.codec.type.RecursiveCodec;
import dev.weir.cache.internal.codec.type.ScalarCodec;
import dev.weir.cache.internal.codec.type.TypeCodec;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;
import tools.jackson.core.io.SerializedString;

/** Builds the codecs for one declared type, and the description of it from which its shape is computed. */
final class TypeCodecBuilder {

    private final Map<Class<?>, CacheCodec<?>> plugged;
    private final Adapters adapters = new Adapters(this::codec);
    private final Map<String, TypeCodec> built = new HashMap<>();
    private final StringBuilder description = new StringBuilder();

    TypeCodecBuilder(Map<Class<?>, CacheCodec<?>> plugged) {
        this.plugged = plugged;
    }

    /** Equal on two nodes only if they read the same JSON as the same value. */
    String description() {
        return Adapters.withStoredNames(description.toString());
    }

    /** @throws UnfitException if no value of the type could be read back */
    TypeCodec codec(ResolvableType declared) {
        ResolvableType type = Types.plain(declared);
        String name = type.toString();
        description.append(name).append('(');
        TypeCodec codec = built.get(name);
        if (codec == null) {
            RecursiveCodec early = new RecursiveCodec();
            built.put(name, early);
            codec = open(type);
            early.resolve(codec);
            built.put(name, codec);
        }
        description.append(')');
        return codec;
    }

    /** A type whose values may be of several classes. */
    private TypeCodec open(ResolvableType type) {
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
        } else if (!isJdk(raw)) {
            return Types.declaredSubclasses(raw);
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

    private TypeCodec exact(ResolvableType type) {
        Class<?> raw = type.toClass();
        CacheCodec<?> own = plugged.get(raw);
        if (own != null) {
            description.append(" codec ").append(own.version());
            return new PluggedCodec<>(own);
        }
        if (raw.isEnum()) {
            Arrays.stream(raw.getEnumConstants())
                    .map(constant -> ((Enum<?>) constant).name())
                    .sorted()
                    .forEach(name -> description.append(' ').append(name));
            return ScalarCodec.ofEnum(raw);
        }
        TypeCodec known = ScalarCodec.BUILT_IN.containsKey(raw) ? ScalarCodec.BUILT_IN.get(raw) : adapters.find(type);
        if (known != null) {
            return known;
        }
        if (raw.isArray()) {
            return new ArrayCodec(raw, codec(type.getComponentType()));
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
        if (isJdk(raw)) {
            throw refuse(raw, "which is not a type that Weir stores; declare another type");
        } else if (Modifier.isAbstract(raw.getModifiers())) {
            throw refuse(raw, "which does not say what class to read back; declare a record, a class or a sealed type");
        }
        List<ObjectCodec.Member> members = new ArrayList<>();
        List<Field> transients = new ArrayList<>();
        for (Field field : fieldsOf(raw)) {
            if (field.getName().startsWith("this$")) {
                throw refuse(raw, "an inner class that holds its outer instance; make it static");
            } else if (isJdk(field.getDeclaringClass()) || !field.trySetAccessible()) {
                throw refuse(
                        raw,
                        "whose fields from " + field.getDeclaringClass().getName()
                                + " are closed to Weir; declare another type");
            } else if (Modifier.isTransient(field.getModifiers())) {
                transients.add(field);
                continue;
            }
            description.append(' ').append(field.getName()).append(':');
            try {
                TypeCodec codec = codec(ResolvableType.forField(field, type));
                members.add(new ObjectCodec.Member(field, new SerializedString(field.getName()), codec));
            } catch (UnfitException unfit) {
                throw unfit.within("." + field.getName());
            }
        }
        return new ObjectCodec(raw, members, transients);
    }

    /** A record's fields in its constructor's order; a class's by name, a superclass's first. */
    private static List<Field> fieldsOf(Class<?> type) {
        if (type.isRecord()) {
            return Arrays.stream(type.getRecordComponents())
                    .map(RecordComponent::getName)
                    .map(name -> Objects.requireNonNull(ReflectionUtils.findField(type, name)))
                    .toList();
        }
        List<Field> fields = new ArrayList<>(type == Object.class ? List.of() : fieldsOf(type.getSuperclass()));
        Arrays.stream(type.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .filter(field -> !field.getName().startsWith("$$_hibernate_"))
                .sorted(Comparator.comparing(Field::getName))
                .forEach(fields::add);
        return fields;
    }

    private static boolean isJdk(Class<?> type) {
        return !type.isArray() && !type.isEnum() && type.getName().startsWith("java.");
    }

    private static UnfitException refuse(Class<?> type, String why) {
        return new UnfitException(
                "is declared as " + type.getName() + ", " + why + ", or add a CacheCodec bean for it");
    }
}
