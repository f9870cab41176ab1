package dev.weir.limit.internal;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.ReturnKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The limits of one method. */
public final class LimitPlan {

    private final AdvisedMethod site;
    private final List<LimitRule> rules;
    private final Map<NamedLimit, Fallback> fallbacks;
    private final boolean settles;
    private final boolean hasOwnThread;

    LimitPlan(AdvisedMethod site, List<LimitRule> rules, Map<NamedLimit, Fallback> fallbacks) {
        this.site = site;
        this.rules = rules;
        this.fallbacks = fallbacks;
        this.settles = rules.stream().anyMatch(LimitRule::settles);
        this.hasOwnThread = site.isAsync() && site.returnKind() == ReturnKind.FUTURE;
    }

    AdvisedMethod site() {
        return site;
    }

    List<Charge> charges(Call call) {
        return LimitRule.charges(rules, call);
    }

    /** Returns what answers a refusal, provided that each limit that refused has a fallback. */
    @Nullable
    Fallback fallbackFor(Verdict refusal) {
        Fallback first = null;
        for (Ruling ruling : refusal.rulings()) {
            if (ruling.refuses()) {
                Fallback fallback = fallbacks.get(ruling.charge().limit());
                if (fallback == null) {
                    return null;
                }
                first = first != null ? first : fallback;
            }
        }
        return first;
    }

    /** Returns whether {@code @Async} runs this future's method on a thread that it must not leave. */
    boolean hasOwnThread() {
        return hasOwnThread;
    }

    boolean settles() {
        return settles;
    }

    /** Applies each {@code finalCost}. It never fails, as the method has run and its outcome must get through. */
    CompletableFuture<Void> settle(LimitEngine engine, Verdict verdict, Call finished) {
        List<CompletableFuture<?>> settlements = new ArrayList<>();
        for (Ruling ruling : verdict.rulings()) {
            for (LimitRule rule : rules) {
                if (rule.settles() && rule.limit() == ruling.charge().limit()) {
                    settlements.add(engine.settle(
                            ruling, rule.finalCost(finished, ruling.charge().cost())));
                }
            }
        }
        return CompletableFuture.allOf(settlements.toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> {
                    LogFactory.getLog(LimitPlan.class).error("Redis rejected the finalCost of " + site, failure);
                    return null;
                });
    }
}
