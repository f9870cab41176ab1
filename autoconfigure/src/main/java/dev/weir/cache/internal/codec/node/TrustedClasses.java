package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Types;
import dev.weir.internal.config.Names;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The classes that this node builds when a stored value names them, so that whoever can write to Redis cannot choose
 * code to run. They are:
 *
 * <ul>
 *   <li>those that a declared type names: a return type or the type in a {@code get}, its type arguments, their fields
 *       and their listed subtypes;
 *   <li>a declared library type's subtypes in that library, and their nested classes, such as Spring Security's
 *       {@code User} for {@code UserDetails};
 *   <li>those in or below the package of {@code @SpringBootApplication}, that of each class with a cached method, and
 *       those in {@code weir.trusted-packages};
 *   <li>the plain data in {@link #VALUE_TYPES};
 *   <li>those that this node has itself stored.
 * </ul>
 *
 * A class that is trusted by its package, or because the node stored it, does not bring its fields' types along. A
 * {@code Class} that the node stored as a value may come back as one, and is not built. To find a trusted class's
 * constants, a node may initialise its supertypes and the classes around it.
 *
 * <p>An entry that names any other class is a miss, and the class is not initialised.
 *
 * <p>Nothing that is read from Redis adds to these, as code that reads gets only a {@link Trust}. The sets are bounded
 * by the classes that the application has.
 */
public final class TrustedClasses {
    private static final Pattern VALUE_TYPES = Pattern.compile("""
            java\\.(time|math)\\..*
            | java\\.lang\\.(Object | Enum | String(\\$CaseInsensitiveComparator | Builder | Buffer)? | Boolean | Character | Number
                | Byte | Short | Integer | Long | Float | Double)
            | java\\.net\\.(URI | Inet[46]?Address)
            | java\\.nio\\.charset\\.Charset
            | java\\.sql\\.(Date | Time | Timestamp)
            | java\\.util\\.(UUID | Locale | Currency | Date | GregorianCalendar | SimpleTimeZone | BitSet | regex\\.Pattern
                | Optional(Int | Long | Double) | (Array | Linked)List | (Linked)?Hash(Set | Map)
                | ArrayDeque | PriorityQueue | Vector | Stack | Hashtable | Properties
                | Tree(Set | Map) | (Regular | Jumbo)EnumSet | EnumSet\\$SerializationProxy | EnumMap | IdentityHashMap | CollSer
                | (Collections | Comparators | AbstractMap)\\$\\w+)
            | java\\.util\\.concurrent\\.(TimeUnit | (Concurrent | CopyOnWrite)[\\w$]+ | atomic\\.Atomic(Boolean | Integer | Long | Reference))
            | sun\\.util\\.calendar\\.ZoneInfo
            | java\\.(lang | io | util)\\.(\\w*Exception | Throwable | StackTraceElement | File | TreeMap\\$\\w+)
            | org\\.springframework\\.util\\.Linked(CaseInsensitive | MultiValue)Map
            | org\\.springframework\\.data\\.domain\\.(PageImpl | SliceImpl | PageRequest | Unpaged | Sort(\\$\\w+)?)
            | org\\.springframework\\.http\\.HttpStatus
            | (tools | com\\.fasterxml)\\.jackson\\.databind\\.node\\.(\\w+Node | JsonNodeFactory)
            | com\\.google\\.common\\.collect\\.(\\w*Immutable[\\w$]+ | (Reverse)?NaturalOrdering)
            | kotlin\\.(Pair | Triple | Unit | collections\\.Empty(List | Set | Map) | U(Byte | Short | Int | Long)
                | ranges\\.(Int | Long | Char)Range | time\\.Duration)
            """, Pattern.COMMENTS);

    private static final Pattern ARRAY = Pattern.compile("\\[{1,4}(?:[ZBCSIJFD]|L([^\\[]+);)");

    /** A class loader remembers each name that it is asked for. */
    private static final int MAX_NAME_LENGTH = 500;

    private final ClassLoader loader;
    private final Set<String> packages = ConcurrentHashMap.newKeySet();

    /** Those that a declared type names, and those that this node has stored. */
    private final Map<String, Class<?>> known = new ConcurrentHashMap<>();

    /** Those that this node has stored as a {@code Class}. */
    private final Map<String, Class<?>> named = new ConcurrentHashMap<>();

    /** Each with the prefix of its library's packages, such as {@code org.springframework.security.}. */
    private final Map<Class<?>, String> declared = new ConcurrentHashMap<>();

    public TrustedClasses(ClassLoader loader, Collection<String> packages) {
        this.loader = loader;
        packages.forEach(this::trustPackage);
    }

    public static boolean isJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader().equals(ClassLoader.getPlatformClassLoader());
    }

    static boolean isPlainData(String name) {
        return VALUE_TYPES.matcher(name).matches();
    }

    /** Whether Weir may use a field. Those of the JDK may change with its version, even where they are accessible. */
    static boolean isOpen(Field field) {
        return !isJdk(field.getDeclaringClass()) && field.trySetAccessible();
    }

    /** Trusts a package and those below it. */
    public void trustPackage(String name) {
        packages.add(name.isEmpty() ? "" : name + ".");
    }

    /**
     * Trusts the classes that a declared type names: itself, its type arguments, its listed subtypes and their fields.
     */
    public void declare(Type root) {
        Set<Type> seen = new HashSet<>();
        Deque<Type> next = new ArrayDeque<>(List.of(root));
        for (Type type = next.poll(); type != null; type = next.poll()) {
            if (seen.add(type)) {
                namedBy(type).forEach(next::add);
            }
        }
    }

    private Stream<? extends Type> namedBy(Type type) {
        if (type instanceof ParameterizedType generic) {
            return Stream.concat(Stream.of(generic.getRawType()), Stream.of(generic.getActualTypeArguments()));
        } else if (type instanceof GenericArrayType array) {
            return Stream.of(array.getGenericComponentType());
        } else if (type instanceof WildcardType wildcard) {
            return Stream.of(wildcard.getUpperBounds());
        } else if (type instanceof TypeVariable<?> variable) {
            return Stream.of(variable.getBounds());
        }
        if (!(type instanceof Class<?> plain) || declared.containsKey(plain)) {
            return Stream.empty();
        }
        stored(plain);
        declared.put(plain, plain.getPackageName().replaceFirst("^((?:[^.]+\\.){2}[^.]+).*", "$1") + ".");
        return namedByClass(plain);
    }

    private static Stream<Type> namedByClass(Class<?> type) {
        if (type.isArray() || isJdk(type)) {
            return Stream.ofNullable(type.getComponentType());
        }
        try {
            List<Type> types = new ArrayList<>(Types.subclassesListedBy(type));
            // A superclass gives its fields and type arguments. Its other subclasses could not stand here.
            for (Class<?> own = type; own != null && !isJdk(own); own = own.getSuperclass()) {
                if (own.getGenericSuperclass() instanceof ParameterizedType generic) {
                    types.addAll(List.of(generic.getActualTypeArguments()));
                }
                Stream.of(own.getDeclaredFields())
                        .filter(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
                        .forEach(field -> types.add(field.getGenericType()));
            }
            if (type.isInterface()) {
                Stream.of(type.getMethods())
                        .filter(method -> method.getParameterCount() == 0 && Modifier.isAbstract(method.getModifiers()))
                        .forEach(getter -> types.add(getter.getGenericReturnType()));
            }
            return types.stream();
        } catch (LinkageError | TypeNotPresentException missingDependency) {
            return Stream.empty();
        }
    }

    /** Trusts a class, and none that it refers to, because this node stores an instance of it. */
    public void stored(Class<?> type) {
        known.putIfAbsent(type.getName(), type);
    }

    /** Lets a class be a value, because this node stores it as one. */
    public void storedAsValue(Class<?> type) {
        named.putIfAbsent(type.getName(), type);
    }

    public Trust view() {
        return new View();
    }

    private final class View implements Trust {
        /** Answers that were given before. They stay right, as trust never ends. */
        private final Map<String, Class<?>> answers = new ConcurrentHashMap<>();

        @Override
        public Class<?> toBuild(String name) {
            Class<?> type = known.get(name);
            type = type != null ? type : answers.computeIfAbsent(name, this::byRule);
            if (type == null) {
                throw UnfitException.untrusted(Names.printable(name));
            }
            return type;
        }

        @Override
        public Class<?> toName(String name) {
            Class<?> type = named.get(name);
            return type != null ? type : toBuild(name);
        }

        @Override
        public Class<?> toProject(String name) {
            Class<?> type = known.get(name);
            if (type == null) {
                throw new UnfitException("is a projection of " + Names.printable(name)
                        + ", which no declared type names and this node has not stored");
            }
            return type;
        }

        /** A name that no rule could accept is not even loaded. */
        private @Nullable Class<?> byRule(String name) {
            if (name.length() > MAX_NAME_LENGTH) {
                return null;
            }
            Matcher array = ARRAY.matcher(name);
            if (array.matches()) {
                // An array runs no code of its elements' class, and each element is checked by itself.
                String element = array.group(1);
                return element == null
                                || element.startsWith("java.")
                                || known.containsKey(element)
                                || byRule(element) != null
                        ? find(name)
                        : null;
            }
            if (name.startsWith("[")) {
                return null;
            }
            if (isPlainData(name)
                    || packages.stream().anyMatch(own -> own.isEmpty() ? !name.contains(".") : name.startsWith(own))) {
                return find(name);
            }
            // A library's type stands for that library's subtypes and their nested classes,
            // as UserDetails does for User.
            List<Class<?>> bases = declared.entrySet().stream()
                    .filter(base -> !isJdk(base.getKey()) && name.startsWith(base.getValue()))
                    .<Class<?>>map(Map.Entry::getKey)
                    .toList();
            Class<?> type = bases.isEmpty() ? null : find(name);
            return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getEnclosingClass)
                            .anyMatch(around -> bases.stream().anyMatch(base -> base.isAssignableFrom(around)))
                    ? type
                    : null;
        }

        private @Nullable Class<?> find(String name) {
            try {
                return Class.forName(name, false, loader);
            } catch (ClassNotFoundException | LinkageError missing) {
                return null;
            }
        }
    }
}
