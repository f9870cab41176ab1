package dev.weir.limit.internal.registry;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.MessageListeners;
import dev.weir.internal.config.Durations;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expr.Stage;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.Overrides;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** One limit as it applies in one place, a method or a path: it turns a call into {@link PermitRequest}s. */
public final class LimitRule {

    private static final Log LOG = LogFactory.getLog(LimitRule.class);
    private static final long ENDLESS_MICROS = TimeUnit.MICROSECONDS.convert(Durations.LONGEST);

    private final NamedLimit limit;
    private final KeyEncoder keys;
    private final @Nullable Expr key;
    private final @Nullable Expr cost;
    private final @Nullable Expr condition;
    private final @Nullable Expr tier;
    private final @Nullable Expr finalCost;
    private final @Nullable Expr itemCost;
    private final Set<Expr.Input> inputs = EnumSet.noneOf(Expr.Input.class);
    private final long maxWaitMicros;
    private final boolean readsResponse;
    private final boolean mayWaitForTurn;
    private final boolean isOnListener;
    private final boolean refundable;
    private final AtomicBoolean warned = new AtomicBoolean();

    public LimitRule(NamedLimit limit, LimitSettings settings, AttributeReader reader, KeyEncoder keys) {
        this.limit = limit;
        this.keys = keys;
        AdvisedMethod method = reader.method();
        this.key = reader.awaited("key", settings.key(), Stage.BEFORE);
        this.cost = reader.awaited("cost", settings.cost(), Stage.BEFORE);
        this.condition =
                reader.asCondition("condition", reader.awaited("condition", settings.condition(), Stage.BEFORE));
        this.tier = reader.awaited("tier", settings.tier(), Stage.BEFORE);
        this.readsResponse = method == null && settings.selectsRequests();
        this.finalCost = reader.awaited(
                "finalCost", settings.finalCost(), readsResponse ? Stage.AFTER_RESPONSE : Stage.AFTER_RETURN_OR_THROW);
        this.itemCost = reader.awaited("itemCost", settings.itemCost(), Stage.FOR_ITEM);
        if (itemCost != null && finalCost != null) {
            reader.mistake("itemCost and finalCost both replace the cost. Remove one");
        } else if (itemCost != null && (method == null || method.itemType() == null)) {
            reader.mistake(
                    "itemCost needs a method that gives a stream: a Flux, an SseEmitter or a gRPC response. Use finalCost");
        }
        expressions().forEach(expr -> inputs.addAll(expr.inputs()));
        this.mayWaitForTurn = settings.maxWait() == null && settings.fallbackMethod() == null;
        this.isOnListener = method != null && MessageListeners.isListener(method);
        this.maxWaitMicros =
                TimeUnit.MICROSECONDS.convert(Objects.requireNonNullElse(settings.maxWait(), Duration.ZERO));
        this.refundable = settles() || method == null; // A later refusal refunds a path rule.
        if (key != null && new SecretSearch(keys).findsOneIn(key, method)) {
            limit.hideKeys();
        }
        String unusable = key == null ? null : keys.whyUnusable(key.type());
        if (key != null && unusable != null) {
            reader.mistake("key \"" + key.text() + "\": " + unusable);
        }
        Stream.of(cost, finalCost, itemCost).filter(Objects::nonNull).forEach(expr -> {
            Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(expr.type().toClass());
            boolean numeric = Number.class.isAssignableFrom(type) || type.isAssignableFrom(Long.class);
            if ((!numeric && type != String.class) || expr.text().matches("-\\s*[\\d.]+")) {
                reader.mistake("the cost \"" + expr.text() + "\" must give a number that is not negative");
            }
        });
    }

    public boolean uses(Expr.Input input) {
        return inputs.contains(input);
    }

    /** Returns the names that the expressions give to {@code caller.pathVariable}. */
    public List<String> pathVariables() {
        return expressions()
                .flatMap(expr -> expr.pathVariables().stream())
                .distinct()
                .toList();
    }

    private Stream<Expr> expressions() {
        return Stream.of(key, cost, condition, tier, finalCost, itemCost).filter(Objects::nonNull);
    }

    public NamedLimit limit() {
        return limit;
    }

    /** Returns whether a call's cost is replaced when it ends. */
    public boolean settles() {
        return finalCost != null || itemCost != null;
    }

    public boolean countsItems() {
        return itemCost != null;
    }

    /**
     * Returns whether a refused call asks again until it may run, so that no message is lost. Of the methods that a
     * listener calls, only outbound ones wait. Any other limit may be there to drop calls, and waiting would stall the
     * listener.
     */
    boolean waitsForTurn(boolean inDelivery) {
        return mayWaitForTurn
                && (isOnListener
                        || (inDelivery && limit.isActive() && limit.policy().outbound()));
    }

    /**
     * Returns what {@code finalCost} or {@code itemCost} gives, or nothing if that fails.
     *
     * @param mayLackResult whether the call ended early, so that an expression such as {@code #result.tokens} is
     *     expected to fail
     */
    public OptionalLong costOf(Call finished, boolean mayLackResult) {
        if (readsResponse && !(finished.result() instanceof Call.Response)) {
            return OptionalLong.empty();
        }
        Expr expr = Objects.requireNonNull(itemCost != null ? itemCost : finalCost);
        try {
            Object value = expr.value(finished);
            return OptionalLong.of(value == null && itemCost != null ? 0 : permits(expr, value));
        } catch (RuntimeException ex) {
            if (!mayLackResult) {
                warnOnce(itemCost != null ? "so that element counts as 0" : "so the first cost stands", ex);
            }
            return OptionalLong.empty();
        }
    }

    /**
     * Adds what a call asks of this limit, which is nothing if the limit does not apply to it.
     *
     * @param withUnlimited whether to ask even a limit that does not bound the call, for a listener to hear of
     * @param inDelivery whether a message listener makes the call
     */
    public void addRequests(List<PermitRequest> requests, Call call, boolean withUnlimited, boolean inDelivery) {
        if (!limit.isActive()) {
            return;
        }
        LimitPolicy policy = limit.policy();
        boolean enforced = policy.enabled() && !policy.shadow();
        try {
            if (condition != null && !condition.test(call)) {
                return;
            }
            LimitPolicy.Tier applying = limit.tier(tier == null ? null : tier.value(call));
            if (applying.terms().isUnlimited()) {
                enforced = false;
                if (!withUnlimited && !limit.looksForBlocks() && limit.overrides() == null) {
                    return;
                }
            }
            KeyedLimit keyed = keyed(call, applying);
            if (keyed != null) {
                enforced |= keyed.isOverridden();
                long permits = cost != null && keyed.specs().get(0).isMetered() ? permits(cost, cost.value(call)) : 1;
                long waitMicros = waitsForTurn(inDelivery) ? ENDLESS_MICROS : maxWaitMicros;
                PermitRequest.addAll(requests, keyed, permits, waitMicros, refundable);
            }
        } catch (RuntimeException ex) {
            Overrides overrides = limit.overrides();
            if (enforced || (overrides != null && overrides.coversEveryKey())) {
                throw ex;
            }
            warnOnce("which is passed over, as nothing limits this call", ex);
        }
    }

    private @Nullable KeyedLimit keyed(Call call, LimitPolicy.Tier applying) {
        Object value = key == null ? null : key.value(call);
        return KeyedLimit.of(
                limit,
                value,
                key == null ? null : encode(key, value),
                applying.name(),
                applying.terms().specs());
    }

    private @Nullable String encode(Expr source, @Nullable Object value) {
        try {
            return EncodedKey.textOf(value, keys);
        } catch (IllegalArgumentException ex) {
            throw new IllegalArgumentException(source + ": " + ex.getMessage(), ex);
        }
    }

    /** A fraction is rounded up. Text, as from a header, must be a whole number. */
    private static long permits(Expr expr, @Nullable Object value) {
        if (value instanceof String text && text.strip().matches("\\d{1,18}")) {
            return Long.parseLong(text.strip());
        }
        if (!(value instanceof Number number) || !(number.doubleValue() >= 0)) {
            String found = value == null || value instanceof Number ? String.valueOf(value) : "something else";
            throw new IllegalArgumentException(expr + " must give a number that is not negative, but gave " + found);
        }
        return (long) Math.ceil(number.doubleValue());
    }

    private void warnOnce(String consequence, RuntimeException ex) {
        if (!warned.getAndSet(true)) {
            LOG.warn(
                    "An expression of limit '%s' failed, %s. This is logged once.".formatted(limit.name(), consequence),
                    ex);
        }
    }
}
