package dev.weir.cache.internal.parent;

import dev.weir.internal.config.MethodCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.util.ClassUtils;

/**
 * Finds the code that reaches a cache's entries past Spring's {@code Cache}: through a {@code RedisTemplate}, or the
 * native cache. It reads the beans' methods, and the static helpers that they call. It finds only constant names.
 */
final class DirectUses {

    private static final Pattern FRAMEWORK =
            Pattern.compile("(java|jakarta|kotlin|reactor|tools\\.jackson|com\\.(fasterxml|zaxxer)"
                    + "|io\\.(lettuce|micrometer)|org\\.(springframework|apache|hibernate|redisson)"
                    + "|dev\\.weir\\..*internal)\\..*");

    private static final Pattern REDIS_CLIENT =
            Pattern.compile("(?i)(?!org\\.springframework\\.data\\.redis\\.cache).*(redis|jedis|lettuce).*");
    private static final Pattern CHANGE =
            Pattern.compile("(?i).*(del|remove|unlink|evict|clea[rn]|expire|keys|scan|execute).*|set.*");
    private static final Pattern BY_PATTERN = Pattern.compile("(?i).*(keys|scan|all|prefix|pattern).*");
    private static final Pattern NATIVE_CACHE = Pattern.compile(
            "org\\.springframework\\..*\\.(Redis|Caffeine|ConcurrentMap|TransactionAware)Cache(Decorator)?");

    private static final Pattern SEPARATOR = Pattern.compile("(%[sd]|\\P{L})*[:*](%[sd]|\\P{L})*");

    /** What may stand before a cache's name in a key. */
    private static final String START = "(?:^|(?:[*" + MethodCode.VARIABLE + "]|%s):{0,2})";

    private record Suspect(String where, MethodCode code, List<String> redisCalls) {}

    private final List<Suspect> suspects = new ArrayList<>();
    private final Set<String> cacheNames = new HashSet<>();
    private final Map<String, String> castersByName = new HashMap<>();

    /** By the class that they cast a cache of any name to. */
    private final Map<String, String> castersByClass = new HashMap<>();

    DirectUses(Collection<Class<?>> beanClasses) {
        Map<String, List<MethodCode>> classes = new HashMap<>();
        Set<MethodCode> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Class<?> bean : beanClasses) {
            Function<String, List<MethodCode>> codeOf =
                    name -> FRAMEWORK.matcher(name).matches()
                            ? List.of()
                            : classes.computeIfAbsent(name, first -> MethodCode.of(name, bean.getClassLoader()));
            for (Class<?> type = ClassUtils.getUserClass(bean); type != null; type = type.getSuperclass()) {
                String name = type.getName();
                codeOf.apply(name).forEach(code -> read(name, code, codeOf, seen));
            }
        }
    }

    private void read(String owner, MethodCode code, Function<String, List<MethodCode>> codeOf, Set<MethodCode> seen) {
        if (!seen.add(code)) {
            return;
        }
        String where = ClassUtils.getShortName(owner) + "." + code.name();
        List<String> redisCalls = code.calls().stream()
                .filter(call -> CHANGE.matcher(call.name()).matches()
                        && REDIS_CLIENT.matcher(call.owner()).matches())
                .map(MethodCode.Invocation::name)
                .toList();
        if (!redisCalls.isEmpty() || code.texts().stream().anyMatch(text -> text.contains("::"))) {
            suspects.add(new Suspect(where, code, redisCalls));
        }
        cacheNames.addAll(code.cacheNames());
        for (String cast : code.casts()) {
            if (cast.equals(MethodCode.NATIVE) || NATIVE_CACHE.matcher(cast).matches()) {
                code.cacheNames().forEach(name -> castersByName.put(name, where));
                // With a test before it, the cast does not fail on Weir's cache.
                if (code.cacheNames().isEmpty()
                        && code.tests().isEmpty()
                        && code.calls().stream().anyMatch(call -> call.name().equals("getCache"))
                        && !code.name().equals("getCache")) {
                    castersByClass.put(cast, where);
                }
            }
        }
        for (MethodCode.Invocation call : code.calls()) {
            if (call.isStatic() && originOf(call.owner()).equals(originOf(owner))) {
                codeOf.apply(call.owner()).stream()
                        .filter(helper -> helper.name().equals(call.name()))
                        .forEach(helper -> read(call.owner(), helper, codeOf, seen));
            }
        }
    }

    /** Returns {@code com.example} for any class in or below that package. */
    private static String originOf(String className) {
        String name = ClassUtils.getPackageName(className);
        int second = name.indexOf('.', name.indexOf('.') + 1);
        return second < 0 ? name : name.substring(0, second);
    }

    Set<String> cacheNames() {
        return cacheNames;
    }

    @Nullable
    Obstacle find(String name, Cache cache) {
        String caster = castersByName.getOrDefault(
                name, castersByClass.getOrDefault(cache.getClass().getName(), castersByClass.get(MethodCode.NATIVE)));
        if (caster != null) {
            return new Obstacle(caster + " uses its native cache", "use only the methods of Spring's Cache there");
        }
        String user = cache instanceof RedisCache redis ? templateUserOf(name, Inherited.prefixOf(redis)) : null;
        return user == null
                ? null
                : new Obstacle(user + " reaches its keys in Redis directly", "use the CacheManager there");
    }

    private @Nullable String templateUserOf(String name, String keyPrefix) {
        if (keyPrefix.isEmpty()) {
            return null;
        }
        String names = START + "(?:" + Pattern.quote(name.replaceFirst("#.*", "")) + "|"
                + Pattern.quote(keyPrefix.replaceFirst(":+$", "")) + ")";
        Pattern key = Pattern.compile(names + "::");
        Pattern partOfKey =
                Pattern.compile(names + "(?:[*%" + MethodCode.VARIABLE + (keyPrefix.endsWith("::") ? "" : ":") + "])");
        Pattern bareName = Pattern.compile(names + "$");
        for (Suspect suspect : suspects) {
            boolean byPattern = suspect.redisCalls().stream().anyMatch(BY_PATTERN.asMatchPredicate());
            // A name by itself may be any key, unless the method joins it to a separator.
            boolean joins = suspect.code().texts().stream().anyMatch(SEPARATOR.asMatchPredicate());
            for (String text : suspect.code().texts()) {
                String start = text.replaceFirst("\\*$", "");
                if (key.matcher(text).find()
                        || (!suspect.redisCalls().isEmpty()
                                && (partOfKey.matcher(text).find()
                                        || (joins && bareName.matcher(text).find())))
                        || (byPattern && start.length() > 2 && keyPrefix.startsWith(start))) {
                    return suspect.where();
                }
            }
        }
        return null;
    }
}
