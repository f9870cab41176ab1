package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Subclasses;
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
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The classes that this node builds when a stored value names them. Any other is not initialised, so whoever can write
 * to Redis cannot choose code to run. Its sets are bounded by the classes that the application has.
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
                | Optional(Int | Long | Double) | LinkedList | ArrayDeque | PriorityQueue | Vector | Stack | Hashtable | Properties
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

    private final ClassLoader loader;
    private final Set<String> packages = ConcurrentHashMap.newKeySet();

    /** Those that a declared type names, and those that this node has stored. */
    private final Map<String, Class<?>> known = new ConcurrentHashMap<>();

    private final Set<Class<?>> declared = ConcurrentHashMap.newKeySet();

    public TrustedClasses(ClassLoader loader, Collection<String> packages) {
        this.loader = loader;
        packages.forEach(this::trustPackage);
    }

    public static boolean isJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader().equals(ClassLoader.getPlatformClassLoader());
    }

    /** Whether Weir may use a field. Those of the JDK may change with its version, even where they are accessible. */
    static boolean isOpen(Field field) {
        return !isJdk(field.getDeclaringClass()) && field.trySetAccessible();
    }

    /** Trusts a package and those below it. */
    public void trustPackage(String name) {
        packages.add(name.isEmpty() ? "" : name + ".");
    }

    /** Trusts the classes that a declared type names: itself, its type arguments, its listed subtypes and their fields. */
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
        return type instanceof Class<?> plain && declared.add(plain) ? namedByClass(stored(plain)) : Stream.empty();
    }

    private static Stream<Type> namedByClass(Class<?> type) {
        if (type.isArray() || isJdk(type)) {
            return Stream.ofNullable(type.getComponentType());
        }
        try {
            List<Type> named = new ArrayList<>(Subclasses.listedBy(type));
            Stream.ofNullable(type.getGenericSuperclass()).forEach(named::add);
            Stream.of(type.getDeclaredFields())
                    .filter(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
                    .forEach(field -> named.add(field.getGenericType()));
            if (type.isInterface()) {
                Stream.of(type.getMethods())
                        .filter(method -> method.getParameterCount() == 0 && Modifier.isAbstract(method.getModifiers()))
                        .forEach(getter -> named.add(getter.getGenericReturnType()));
            }
            return named.stream();
        } catch (LinkageError | TypeNotPresentException missingDependency) {
            return Stream.empty();
        }
    }

    /** Trusts a class because this node stores an instance of it. */
    public Class<?> stored(Class<?> type) {
        known.putIfAbsent(type.getName(), type);
        return type;
    }

    /** Returns a trusted class without initialising it, and throws {@link UnfitException} for any other. */
    public Class<?> load(String name) {
        return load(name, null);
    }

    /** As {@link #load}, for the serialized bytes of a trusted class, which also name its supertypes and helpers. */
    Class<?> loadWithin(Class<?> owner, String name) {
        return load(name, owner);
    }

    private Class<?> load(String name, @Nullable Class<?> owner) {
        Class<?> type = known.get(name);
        if (type == null) {
            type = find(name);
            if (type == null || !(isTrusted(type) || (owner != null && isHelper(type, owner)))) {
                throw UnfitException.untrusted(Names.printable(name));
            }
        }
        return type;
    }

    private @Nullable Class<?> find(String name) {
        try {
            return Class.forName(name, false, loader);
        } catch (ClassNotFoundException | LinkageError missing) {
            return null;
        }
    }

    /** An empty array runs no code, and each element is checked by itself. */
    private boolean isTrusted(Class<?> type) {
        return type.isArray()
                || VALUE_TYPES.matcher(type.getName()).matches()
                || packages.stream()
                        .anyMatch(name -> name.isEmpty()
                                ? type.getPackageName().isEmpty()
                                : type.getName().startsWith(name))
                || declared.stream()
                        .anyMatch(named -> isOwnSubtype(type, named) || isOwnSubtype(type.getNestHost(), named));
    }

    /** A library's interface stands for that library's implementations of it, as {@code UserDetails} does for {@code User}. */
    private static boolean isOwnSubtype(Class<?> type, Class<?> named) {
        // A library's packages share their first three names, such as org.springframework.security.
        return named.isAssignableFrom(type)
                && !isJdk(named)
                && type.getName()
                        .startsWith(named.getPackageName().replaceFirst("^((?:[^.]+\\.){2}[^.]+).*", "$1") + ".");
    }

    private static boolean isHelper(Class<?> type, Class<?> owner) {
        Class<?> around = type.getEnclosingClass();
        return type.isAssignableFrom(owner)
                || ContainerNode.of(type) != null
                || (around != null && around.isAssignableFrom(owner))
                || (!isJdk(type) && type.getPackageName().equals(owner.getPackageName()));
    }
}
