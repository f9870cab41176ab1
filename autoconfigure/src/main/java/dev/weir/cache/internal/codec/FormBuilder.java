package dev.weir.cache.internal.codec;

import dev.weir.cache.CacheCodec;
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

/** Compiles one declared type into its forms, and describes on the way all that gives the JSON its meaning. */
final class FormBuilder {

    private final Map<Class<?>, CacheCodec<?>> codecs;
    private final Adapters adapters = new Adapters(this::form);
    private final Map<String, Form> built = new HashMap<>();
    private final StringBuilder description = new StringBuilder();

    FormBuilder(Map<Class<?>, CacheCodec<?>> codecs) {
        this.codecs = codecs;
    }

    /** Equal on two nodes only if they read the same JSON as the same value. */
    String description() {
        return description.toString();
    }

    /** @throws UnfitException if no value of the type could be read back */
    Form form(ResolvableType declared) {
        ResolvableType type = Types.plain(declared);
        String name = type.toString();
        description.append(name).append('(');
        Form form = built.get(name);
        if (form == null) {
            RecursiveForm early = new RecursiveForm();
            built.put(name, early);
            form = open(type);
            early.resolve(form);
            built.put(name, form);
        }
        description.append(')');
        return form;
    }

    /** A type whose values may be of several classes. */
    private Form open(ResolvableType type) {
        Class<?> raw = type.toClass();
        List<Class<?>> classes =
                codecs.containsKey(raw) || ScalarForm.BUILT_IN.containsKey(raw) ? List.of() : classesOf(raw);
        if (classes.isEmpty()) {
            return exact(type);
        }
        List<ChoiceForm.Option> options = new ArrayList<>();
        for (Class<?> option : classes) {
            description.append('|').append(option.getName());
            // A concrete class is one of its own options, and must not offer the choice again.
            options.add(new ChoiceForm.Option(option, exact(option == raw ? type : Types.specialise(type, option))));
        }
        return new ChoiceForm(raw, options);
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
            return Stream.<Collection<Class<?>>>of(ScalarForm.BUILT_IN.keySet(), Adapters.DATES, containers)
                    .flatMap(Collection::stream)
                    .filter(raw::isAssignableFrom)
                    .toList();
        }
        return List.of();
    }

    private Form exact(ResolvableType type) {
        Class<?> raw = type.toClass();
        CacheCodec<?> codec = codecs.get(raw);
        if (codec != null) {
            description.append(" codec ").append(codec.version());
            return new PluggedForm<>(codec);
        }
        if (raw.isEnum()) {
            Arrays.stream(raw.getEnumConstants())
                    .map(constant -> ((Enum<?>) constant).name())
                    .sorted()
                    .forEach(name -> description.append(' ').append(name));
            return ScalarForm.ofEnum(raw);
        }
        Form known = ScalarForm.BUILT_IN.containsKey(raw) ? ScalarForm.BUILT_IN.get(raw) : adapters.find(type);
        if (known != null) {
            return known;
        }
        if (raw.isArray()) {
            return new ArrayForm(raw, form(type.getComponentType()));
        }
        ResolvableType element = type.asCollection().getGeneric(0);
        var collections = Containers.collections(raw, element.toClass());
        if (collections != null) {
            return new CollectionForm(raw, collections, form(element));
        }
        ResolvableType key = type.asMap().getGeneric(0);
        var maps = Containers.maps(raw, key.toClass());
        return maps != null
                ? new MapForm(raw, maps, form(key), form(type.asMap().getGeneric(1)))
                : object(type);
    }

    private Form object(ResolvableType type) {
        Class<?> raw = type.toClass();
        if (isJdk(raw)) {
            throw refuse(raw, "which is not a type that Weir stores; declare another type");
        } else if (Modifier.isAbstract(raw.getModifiers())) {
            throw refuse(raw, "which does not say what class to read back; declare a record, a class or a sealed type");
        }
        List<ObjectForm.Member> members = new ArrayList<>();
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
                Form form = form(ResolvableType.forField(field, type));
                members.add(new ObjectForm.Member(field, new SerializedString(field.getName()), form));
            } catch (UnfitException unfit) {
                throw unfit.within("." + field.getName());
            }
        }
        return new ObjectForm(raw, members, transients);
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
