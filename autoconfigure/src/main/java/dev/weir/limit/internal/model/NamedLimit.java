package dev.weir.limit.internal.model;

import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.limit.Limit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One limit on this node: its current definition, the policy that follows from that, and its counters. */
public final class NamedLimit {

    private static final Log LOG = LogFactory.getLog(NamedLimit.class);

    private final String keyStart;
    private final boolean weirEnabled;
    private final LimitStats stats = new LimitStats();
    private final AtomicBoolean warnedOfTier = new AtomicBoolean();

    /** Replaced as each annotation of this name is read, because a bean may call the limit during start-up. */
    private volatile LimitDefinition definition;

    private volatile @Nullable LimitPolicy policy;

    public NamedLimit(LimitDefinition definition, String keyPrefix, boolean weirEnabled) {
        this.definition = definition;
        this.keyStart = keyPrefix + Names.canonical(definition.name()) + ":";
        this.weirEnabled = weirEnabled;
    }

    public String name() {
        return definition.name();
    }

    public LimitDefinition definition() {
        return definition;
    }

    public synchronized void redefine(UnaryOperator<LimitDefinition> change) {
        definition = change.apply(definition);
        policy = null;
    }

    public LimitStats stats() {
        return stats;
    }

    /** Throws if the definition has a mistake, which a call during start-up can meet before the checks do. */
    public LimitPolicy policy() {
        LimitPolicy known = policy;
        return known != null ? known : resolve();
    }

    public boolean isActive() {
        return weirEnabled && policy().enabled();
    }

    /** Returns the limit for what a tier expression gave: a name, an enum constant, a {@link Limit} or null. */
    public LimitSpec tier(@Nullable Object tier) {
        LimitPolicy current = policy();
        LimitSpec base = current.base();
        if (base == null) {
            throw new IllegalArgumentException("No limit is named '%1$s'. Set weir.limits.%1$s.rate".formatted(name()));
        }
        if (tier == null) {
            return base;
        }
        if (tier instanceof Limit limit) {
            return LimitSpec.from(limit).asTierOf(base);
        }
        if (!(tier instanceof CharSequence || tier instanceof Enum<?> || tier instanceof Number)) {
            throw new IllegalArgumentException("The tier of limit '" + name() + "' must be a name or a Limit, but is a "
                    + tier.getClass().getName());
        }
        String text = tier instanceof Enum<?> constant ? constant.name() : tier.toString();
        LimitSpec found = current.tiers().get(Names.canonical(text));
        if (found == null && !warnedOfTier.getAndSet(true)) {
            LOG.warn(("Limit '%s' has no tier '%s', so that gets the base rate. Its tiers are %s."
                            + " Other unknown tiers will not be logged.")
                    .formatted(name(), Names.printable(text), current.tiers().keySet()));
        }
        return found != null ? found : base;
    }

    /** The caller's key is the hash tag, so that all of one caller's limits share a Cluster slot. */
    public String redisKey(String segment, @Nullable String encodedKey) {
        return encodedKey == null ? keyStart + segment : keyStart + segment + ":{" + encodedKey + "}";
    }

    private synchronized LimitPolicy resolve() {
        Problems problems = new Problems();
        LimitPolicy resolved = definition.resolve(problems);
        problems.throwIfAny();
        policy = resolved;
        return resolved;
    }
}
