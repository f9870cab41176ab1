package dev.weir.limit.internal.store.prefetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.store.memory.MemoryBudgets;
import dev.weir.limit.internal.store.redis.RedisBudgets;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Serves token buckets with {@code prefetch} from memory. A node takes the permits that it expects to need within the
 * prefetch time, and allows calls from that {@link Stock}. Redis has charged every permit before it is used. A call
 * that finds no stock goes to Redis as any other does, and may send an order ahead of it, for which nobody waits.
 *
 * <ul>
 *   <li>A key gets a stock once a node has allowed eight of its calls within the prefetch time. A node tracks 10,000
 *       keys.
 *   <li>A stock is at most what the bucket refills in that time, and at most a quarter of its capacity. None is taken
 *       if that would not cover two calls, or would leave the bucket less than half full.
 *   <li>Unused stock lapses after the prefetch time, and stays charged. That can waste up to half of the burst.
 *   <li>A call can run up to the prefetch time after it was charged. So a burst can exceed the capacity by what refills
 *       in that time.
 *   <li>A block, reset, override or debt ends the stock at once on the node that made it. Other nodes go on until
 *       theirs lapses.
 *   <li>{@code remaining()} is the stock plus what Redis had left when the stock was taken. A peek counts all stock as
 *       used.
 *   <li>If another limit refuses the call, its permits go back to the stock.
 * </ul>
 */
public final class PrefetchingBudgets extends RedisBudgets {

    private static final int MAX_KEYS = 10_000;

    private record Draw(Stock stock, LimitResult result) {}

    private final Cache<String, Demand> demands =
            Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();
    private final LimitClock clock;

    public PrefetchingBudgets(RedisGateway gateway, LimitClock clock, MemoryBudgets memory) {
        super(gateway, clock, memory);
        this.clock = clock;
    }

    @Override
    public CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take) {
        return take && appliesToAny(requests) ? take(requests) : super.decide(requests, take);
    }

    private static boolean appliesToAny(List<PermitRequest> requests) {
        for (int i = 0; i < requests.size(); i++) {
            if (requests.get(i).prefetchMicros() > 0) {
                return true;
            }
        }
        return false;
    }

    /** Charges all of the requests or none: what was drawn from stock goes back unless Redis admits the rest. */
    private CompletableFuture<List<LimitResult>> take(List<PermitRequest> requests) {
        long now = clock.local();
        List<@Nullable Draw> draws = new ArrayList<>(requests.size());
        List<PermitRequest> rest = new ArrayList<>();
        for (PermitRequest request : requests) {
            Draw draw = request.prefetchMicros() > 0 ? drawOrOrder(request, now) : null;
            draws.add(draw);
            if (draw == null) {
                rest.add(request);
            }
        }
        if (rest.isEmpty()) {
            return completedFuture(merge(draws, List.of(), true));
        }
        forEachDraw(draws, Stock::reserve);
        return super.decide(rest, true)
                .whenComplete((answers, failure) -> {
                    boolean admitted = failure == null && admits(answers);
                    forEachDraw(draws, (stock, cost) -> stock.endReservation(cost, admitted));
                    if (failure == null) {
                        answers.forEach(answer -> learn(answer, admitted));
                    }
                })
                .thenApply(answers -> merge(draws, answers, admits(answers)));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private @Nullable Draw drawOrOrder(PermitRequest request, long now) {
        Demand demand = demands.get(request.key(), key -> new Demand(now));
        Stock stock = demand.stock();
        LimitResult drawn = stock == null ? null : stock.draw(request, now);
        if (stock != null && drawn != null) {
            return new Draw(stock, drawn);
        }
        long permits = demand.toOrder(request, now);
        if (permits > 0) {
            super.decide(List.of(Stock.order(request, permits)), true)
                    .whenComplete((answers, failure) ->
                            demand.delivered(request, failure == null ? answers.get(0) : null, clock.local()));
        }
        return null;
    }

    private void learn(LimitResult answer, boolean admitted) {
        PermitRequest request = answer.request();
        Demand demand = demands.getIfPresent(request.key());
        if (answer.isBlocked()) {
            demands.invalidate(request.key());
        } else if (demand != null && admitted && answer.fits()) {
            demand.admitted(request.cost());
        }
    }

    private static boolean admits(List<LimitResult> answers) {
        return answers.stream().noneMatch(LimitResult::refuses);
    }

    private static void forEachDraw(List<@Nullable Draw> draws, ObjLongConsumer<Stock> withCost) {
        for (Draw draw : draws) {
            if (draw != null) {
                withCost.accept(draw.stock, draw.result.request().cost());
            }
        }
    }

    private static List<LimitResult> merge(List<@Nullable Draw> draws, List<LimitResult> answers, boolean admitted) {
        List<LimitResult> results = new ArrayList<>(draws.size());
        Iterator<LimitResult> others = answers.iterator();
        for (Draw draw : draws) {
            results.add(draw == null ? others.next() : admitted ? draw.result : draw.result.handedBack());
        }
        return results;
    }

    @Override
    public CompletableFuture<LimitResult> settle(PermitRequest request, long change, @Nullable ByteBuffer receipt) {
        return super.settle(request, change, receipt).thenApply(settled -> {
            if (settled.remaining() == 0) {
                demands.invalidate(request.key()); // A debt refuses further calls.
            }
            return settled;
        });
    }

    @Override
    public void dropStock(List<String> budgetKeys) {
        demands.invalidateAll(budgetKeys);
    }

    @Override
    public void forgetLocalState() {
        demands.invalidateAll();
        super.forgetLocalState();
    }
}
