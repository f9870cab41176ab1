package dev.weir.limit.internal.model;

import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.SecretNames;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.stats.Change;
import dev.weir.limit.Limit;
import dev.weir.limit.internal.model.LimitPolicy.Tier;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One limit on this node: its definition, the policy that follows from that, its overrides and its counters. */
public final class NamedLimit {

    private static final Log LOG = LogFactory.getLog(NamedLimit.class);

    private final String canonicalName;
    private final String keyStart;
    private final OverrideTable overrides;
    private final boolean weirEnabled;
    private final LimitStats stats = new LimitStats();
    private final AtomicBoolean warnedOfTier = new AtomicBoolean();

    /** Replaced as each annotation of this name is read, because a bean may call the limit during start-up. */
    private volatile LimitDefinition definition;

    private volatile @Nullable LimitPolicy policy;
    private volatile @Nullable ClearBudgets clearBudgets;
    private volatile List<LimitSpec> firstGivenByCode = List.of();

    public NamedLimit(LimitDefinition definition, String keyPrefix, OverrideTable overrides, boolean weirEnabled) {
        this.definition = definition;
        this.canonicalName = Names.canonical(definition.name());
        this.keyStart = keyPrefix + canonicalName + ":";
        this.overrides = overrides;
        this.weirEnabled = weirEnabled;
        hideKeysIfPropertiesNameASecret();
    }

    /** A node that serves no requests builds no path rule, and must hash the same keys as one that does. */
    private void hideKeysIfPropertiesNameASecret() {
        LimitSettings own = definition.properties();
        if (SecretNames.areIn((own.selectsRequests() ? definition.settings() : own).key())) {
            hideKeys();
        }
    }

    public String name() {
        return definition.name();
    }

    public String canonicalName() {
        return canonicalName;
    }

    public LimitDefinition definition() {
        return definition;
    }

    public synchronized void redefine(UnaryOperator<LimitDefinition> change) {
        definition = change.apply(definition);
        policy = null;
        hideKeysIfPropertiesNameASecret();
    }

    public LimitStats stats() {
        return stats;
    }

    /** Throws if the definition has a mistake, which a call during start-up can meet before the checks do. */
    public LimitPolicy policy() {
        LimitPolicy known = policy;
        return known != null ? known : resolve();
    }

    public void noteGivenByCode(List<LimitSpec> specs) {
        if (firstGivenByCode.isEmpty()) {
            firstGivenByCode = specs;
        }
    }

    /** Returns the budgets that code first gave it, as a hint to an operator. Other keys may have others. */
    public List<LimitSpec> firstGivenByCode() {
        return firstGivenByCode;
    }

    public boolean isWeirEnabled() {
        return weirEnabled;
    }

    /** Returns whether the limit may apply to a call. An override switches a disabled one on. */
    public boolean isActive() {
        return weirEnabled && (policy().enabled() || overrides() != null);
    }

    /** Returns null for a limit that has none, as most have. */
    public @Nullable Overrides overrides() {
        return overrides.of(canonicalName);
    }

    /** Hashes all of this limit's keys from now on, wherever they come from. One secret key is enough for that. */
    public void hideKeys() {
        if (clearBudgets == null) {
            clearBudgets = new ClearBudgets();
        }
    }

    /** Returns null unless its keys are hidden. */
    public @Nullable ClearBudgets clearBudgets() {
        return clearBudgets;
    }

    /** Returns an encoded key as it is stored and shown. The marks for no key and for every key stay as they are. */
    public String storedKey(String encodedKey) {
        return clearBudgets == null || encodedKey.equals(EncodedKey.NO_KEY) || encodedKey.equals(Overrides.EVERY_KEY)
                ? encodedKey
                : KeyEncoder.hash(encodedKey);
    }

    /** Describes a change to one encoded key, or to {@link Overrides#EVERY_KEY}. */
    public Change.What change(Change.Action action, @Nullable String key, String detail) {
        return new Change.What(action, Change.Target.LIMIT, name(), storedKey(EncodedKey.orNoKey(key)), detail);
    }

    /** Returns how many nodes share its rate in an outage, or 0 if that is not known. */
    public int sharedBy() {
        return policy().outbound() ? overrides.nodes() : 1;
    }

    /** Returns whether each call looks for a block, so that a new one holds on all nodes at once. */
    public boolean alwaysLooksForBlocks() {
        LimitPolicy current = policy();
        return current.ban() != null || current.outbound();
    }

    /** Returns whether a key may be blocked by hand for longer than this from now. */
    public boolean expectsBlocksFor(long micros) {
        Overrides changes = overrides();
        return changes != null && changes.expectsBlocksFor(micros);
    }

    /** Returns whether a call must look for a block. Other limits' calls are spared the work. */
    public boolean looksForBlocks() {
        return alwaysLooksForBlocks() || expectsBlocksFor(0);
    }

    /** Returns the terms for what a tier expression gave: a name, an enum constant, a {@link Limit} or null. */
    public Tier tier(@Nullable Object tier) {
        LimitPolicy current = policy();
        LimitTerms base = current.base();
        if (base == null) {
            throw new IllegalArgumentException("No limit is named '%1$s'. Set weir.limits.%1$s.rate".formatted(name()));
        }
        if (tier == null) {
            return new Tier(null, base);
        }
        if (tier instanceof Limit limit) {
            return new Tier(null, LimitTerms.from(limit).asTierOf(base));
        }
        if (!(tier instanceof CharSequence || tier instanceof Enum<?> || tier instanceof Number)) {
            throw new IllegalArgumentException("The tier of limit '" + name() + "' must be a name or a Limit, but is a "
                    + tier.getClass().getName());
        }
        String text = tier instanceof Enum<?> constant ? constant.name() : tier.toString();
        Tier found = current.tiers().get(Names.canonical(text));
        if (found == null && !warnedOfTier.getAndSet(true)) {
            LOG.warn(("Limit '%s' has no tier '%s', so that gets the base rate. Its tiers are %s."
                            + " Other unknown tiers will not be logged.")
                    .formatted(name(), Names.printable(text), current.tiers().keySet()));
        }
        return found != null ? found : new Tier(null, base);
    }

    /**
     * Returns {@code <prefix>:l:<name>:<segment>:{<key>}}, or only up to the segment for a null key. The caller's key
     * is the hash tag, so that all of one caller's limits share a Cluster slot. Released versions use the same keys, so
     * they must not change.
     *
     * <table>
     * <caption>Segments, and the script whose head describes the value</caption>
     *   <tr><td>{@code tb}, {@code lb}<td>bucket.lua. Of several buckets of one algorithm, each has its period too
     *   <tr><td>{@code sl:<period>}<td>sliding-log.lua
     *   <tr><td>{@code sw:<period>}<td>sliding-window.lua
     *   <tr><td>{@code fw:<period>}<td>fixed-window.lua
     *   <tr><td>{@code ol:<period>}<td>sliced-log.lua, the log beside an outbound rate
     *   <tr><td>{@code cc}<td>concurrent.lua
     *   <tr><td>{@code ban}<td>ban.lua, a key's block
     *   <tr><td>{@code shared-ban}<td>ban.lua. Calls with no key have one block for each budget, tagged with that
     *       budget's whole Redis key
     *   <tr><td>{@code bans}<td>block.lua, the list of blocked keys. It has no tag
     * </table>
     */
    public String redisKey(String segment, @Nullable String encodedKey) {
        return encodedKey == null ? keyStart + segment : keyStart + segment + ":{" + encodedKey + "}";
    }

    @Override
    public String toString() {
        return "RateLimiter '" + name() + "'";
    }

    private synchronized LimitPolicy resolve() {
        Problems problems = new Problems();
        LimitPolicy resolved = definition.resolve(problems);
        problems.throwIfAny();
        policy = resolved;
        return resolved;
    }
}
