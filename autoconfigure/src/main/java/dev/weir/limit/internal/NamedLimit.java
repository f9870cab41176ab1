package dev.weir.limit.internal;

import static java.util.Objects.requireNonNull;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.limit.Limit;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** All that belongs to one limit's name: its settings from every source, its keys and its counts. */
public final class NamedLimit {

    /** What became of a call at one limit. */
    public enum Outcome {
        ALLOWED,
        REFUSED,
        /** It would have been refused. */
        SHADOW,
        /** Redis was unavailable, whatever the failure policy then said. */
        DEGRADED
    }

    static final int MAX_WAITING = 10_000;

    private static final Log LOG = LogFactory.getLog(NamedLimit.class);

    private final String name;
    private final String keyStart;
    private final LimitSettings properties;
    private final LimitSettings defaults;
    private final boolean weirEnabled;
    private final Map<AdvisedMethod, LimitSettings> annotations = new LinkedHashMap<>();
    private final Map<Outcome, LongAdder> counts = new EnumMap<>(Outcome.class);
    private final Semaphore waitingRoom = new Semaphore(MAX_WAITING);
    private final AtomicBoolean warnedOfTier = new AtomicBoolean();
    private volatile @Nullable Policy policy;

    NamedLimit(String name, String keyPrefix, LimitSettings properties, LimitSettings defaults, boolean weirEnabled) {
        this.name = name;
        this.keyStart = keyPrefix + Names.canonical(name) + ":";
        this.properties = properties;
        this.defaults = defaults;
        this.weirEnabled = weirEnabled;
        for (Outcome outcome : Outcome.values()) {
            counts.put(outcome, new LongAdder());
        }
    }

    public String name() {
        return name;
    }

    /** Returns what each of this limit's Redis keys starts with. */
    public String keyStart() {
        return keyStart;
    }

    /** Returns the methods that are annotated with this name. */
    public synchronized List<String> methods() {
        return annotations.keySet().stream().map(this::label).toList();
    }

    /** Returns the effective settings of each of those methods. */
    public synchronized LimitSettings settingsOf(String method) {
        return annotations.entrySet().stream()
                .filter(use -> label(use.getKey()).equals(method))
                .map(use -> settings(use.getValue()))
                .findFirst()
                .orElseGet(this::settings);
    }

    /** Returns the effective settings where no annotation has a say. */
    public LimitSettings settings() {
        return settings(LimitSettings.UNSET);
    }

    public long count(Outcome outcome) {
        return requireNonNull(counts.get(outcome)).sum();
    }

    public Policy policy() {
        Policy known = policy;
        if (known == null) {
            Problems problems = new Problems();
            known = resolve(problems);
            problems.throwIfAny();
        }
        return known;
    }

    /** Adds a method's annotation, and returns that method's effective settings. */
    synchronized LimitSettings declare(AdvisedMethod method, LimitSettings annotation) {
        annotations.put(method, annotation);
        policy = null;
        return settings(annotation);
    }

    synchronized Policy resolve(Problems problems) {
        Problems found = new Problems();
        LimitSettings merged = properties;
        for (LimitSettings annotation : annotations.values()) {
            merged = merged.over(annotation);
        }
        requireAgreement("rate", s -> s.rate() == null ? null : found.attempt(this, () -> rate(s)), found);
        requireAgreement("capacity", LimitSettings::capacity, found);
        requireAgreement("algorithm", LimitSettings::algorithm, found);
        requireAgreement("outbound", LimitSettings::outbound, found);
        requireAgreement("onRedisFailure", LimitSettings::onRedisFailure, found);
        Policy resolved = Policy.of(this, merged, defaults, found);
        if (merged.over(defaults).rate() == null && (!annotations.isEmpty() || properties.paths() != null)) {
            found.add(this, "has no rate. Set rate on the annotation, or weir.limits." + name + ".rate");
        }
        if (found.isEmpty()) {
            policy = resolved;
        }
        problems.addAll(found);
        return resolved;
    }

    boolean isActive() {
        return weirEnabled && policy().enabled();
    }

    /** Returns the limit for what a tier expression gave: a name, an enum constant, a {@link Limit} or null. */
    public LimitSpec tier(@Nullable Object tier) {
        Policy current = policy();
        LimitSpec base = current.base();
        if (base == null) {
            throw new IllegalArgumentException("No limit is named '" + name + "'. Set weir.limits." + name + ".rate");
        }
        if (tier == null) {
            return base;
        }
        if (tier instanceof Limit limit) {
            return LimitSpec.from(limit).asTierOf(base);
        }
        if (!(tier instanceof CharSequence || tier instanceof Enum<?> || tier instanceof Number)) {
            throw new IllegalArgumentException("The tier of limit '" + name + "' must be a name or a Limit, but is a "
                    + tier.getClass().getName());
        }
        String text = tier instanceof Enum<?> constant ? constant.name() : tier.toString();
        LimitSpec found = current.tiers().get(Names.canonical(text));
        if (found == null && !warnedOfTier.getAndSet(true)) {
            LOG.warn(("Limit '%s' has no tier '%s', so that gets the base rate. Its tiers are %s."
                            + " Other unknown tiers will not be logged.")
                    .formatted(name, Names.printable(text), current.tiers().keySet()));
        }
        return found != null ? found : base;
    }

    /** The key is the hash tag, so that one caller's limits share a Cluster slot. */
    String redisKey(String segment, @Nullable String encodedKey) {
        return encodedKey == null ? keyStart + segment : keyStart + segment + ":{" + encodedKey + "}";
    }

    void record(Outcome outcome) {
        requireNonNull(counts.get(outcome)).increment();
    }

    Semaphore waitingRoom() {
        return waitingRoom;
    }

    /** Adds the package where two classes have one name. */
    private String label(AdvisedMethod method) {
        boolean ambiguous = annotations.keySet().stream()
                .anyMatch(other -> !other.equals(method) && other.toString().equals(method.toString()));
        return ambiguous ? method.type().getPackageName() + "." + method : method.toString();
    }

    LimitSettings settings(LimitSettings annotation) {
        return properties.over(annotation).over(defaults);
    }

    private static Rate rate(LimitSettings settings) {
        return Rate.parse(String.valueOf(settings.rate()));
    }

    private void requireAgreement(String attribute, Function<LimitSettings, @Nullable Object> value, Problems found) {
        if (value.apply(properties) != null) {
            return;
        }
        Map<Object, String> claims = new LinkedHashMap<>();
        annotations.forEach((method, annotation) -> {
            Object claimed = value.apply(annotation);
            if (claimed != null) {
                claims.putIfAbsent(claimed, claimed + " on " + label(method));
            }
        });
        if (claims.size() > 1) {
            found.add(
                    "limit '" + name + "'",
                    attribute + " is " + String.join(", but ", claims.values())
                            + ". One name is one limit: state it once, or use two names");
        }
    }

    /** Names the places that define this limit, for a message. */
    @Override
    public synchronized String toString() {
        List<String> places = new ArrayList<>(methods());
        if (!properties.equals(LimitSettings.UNSET)) {
            places.add("weir.limits." + name);
        }
        return "limit '" + name + "'" + (places.isEmpty() ? "" : " (" + String.join("; ", places) + ")");
    }
}
