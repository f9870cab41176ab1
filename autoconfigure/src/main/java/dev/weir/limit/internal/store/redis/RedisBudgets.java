package dev.weir.limit.internal.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.memory.MemoryBudgets;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The budgets in Redis, which {@code limit.lua} decides. */
public class RedisBudgets implements BudgetStore {

    private static final Script SCRIPT = Script.of(
            RedisBudgets.class,
            RedisBlocks.CLOCK,
            "common.lua",
            "bucket.lua",
            "sliding-log.lua",
            "sliced-log.lua",
            "sliding-window.lua",
            "fixed-window.lua",
            "concurrent.lua",
            "unlimited.lua",
            "ban.lua",
            "limit.lua");

    /** A member of a sliding log takes Redis about a microsecond. A call that writes more than this is a long one. */
    private static final long MOST_MEMBERS_IN_SHORT_CALL = 100;

    private final RedisGateway gateway;
    private final SharedScript shortCalls;

    /** These have a queue of their own, so that other limits do not wait for all of them. */
    private final SharedScript longCalls;

    /** Renewals have their own queue too, because they all come at once. */
    private final SharedScript renewals;

    private final RedisBlocks blocks;
    private final LimitCodec codec;
    private final MemoryBudgets memory;

    /** Equal calls in one round trip share a reply, which {@code memory} needs only once. A race just repeats it. */
    private @Nullable Object lastAnswer;

    /** Tells {@code memory} each answer, for an outage to start from. */
    public RedisBudgets(RedisGateway gateway, LimitClock clock, MemoryBudgets memory) {
        this.gateway = gateway;
        this.shortCalls = gateway.share(SCRIPT, Traffic.LIMITS);
        this.longCalls = gateway.share(SCRIPT, Traffic.LIMITS);
        this.renewals = gateway.share(SCRIPT, Traffic.LIMITS);
        this.blocks = new RedisBlocks(gateway, clock);
        this.codec = new LimitCodec(clock);
        this.memory = memory;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The call does not wait for its ban to be listed.
    public CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take) {
        List<String> keys = new ArrayList<>(requests.size());
        List<byte[]> args = new ArrayList<>(requests.size());
        long members = 0;
        for (PermitRequest request : requests) {
            members += take ? request.logMembers() : 0;
            keys.add(request.key());
            args.add(codec.encode(take ? LimitCodec.TAKE : LimitCodec.PEEK, request, request.cost(), null));
        }
        for (int i = 0; i < requests.size(); i++) {
            if (LimitCodec.looksForBlock(args.get(i))) {
                keys.add(requests.get(i).blockKey());
            }
        }
        return queueFor(members).run(keys, args, members).thenApply(reply -> {
            boolean repeated = reply.get(0) == lastAnswer;
            lastAnswer = reply.get(0);
            List<LimitResult> results = new ArrayList<>(requests.size());
            for (int i = 0; i < requests.size(); i++) {
                byte[] element = (byte[]) reply.get(i);
                LimitResult result = LimitCodec.decode(requests.get(i), args.get(i), element);
                if (result.isBlocked() && LimitCodec.beganBan(element)) {
                    blocks.list(result.request().of(), result.blockedFor());
                }
                results.add(result);
                if (!repeated) {
                    memory.learn(result, LimitCodec.looksForBlock(args.get(i)));
                }
            }
            return results;
        });
    }

    @Override
    public CompletableFuture<LimitResult> settle(PermitRequest request, long change, @Nullable ByteBuffer receipt) {
        long members = request.spec().isExactLog() ? Math.min(Math.abs(change), LimitSpec.MAX_LOG_COUNT) : 0;
        byte[] arg = codec.encode(LimitCodec.SETTLE, request, change, receipt);
        SharedScript queue = request.permit() != null && change > 0 ? renewals : queueFor(members);
        return queue.run(List.of(request.key()), List.of(arg), members).thenApply(reply -> {
            LimitResult settled = LimitCodec.decode(request, arg, (byte[]) reply.get(0));
            memory.learn(settled, false);
            return settled;
        });
    }

    @Override
    public CompletableFuture<List<Object>> reset(String key) {
        // Deleting a full log takes about a tenth of the time to write it.
        long members = key.contains(":sl:") ? LimitSpec.MAX_LOG_COUNT / 10 : 0;
        return queueFor(members).run(List.of(key), List.of(new byte[] {LimitCodec.RESET}), members);
    }

    @Override
    public CompletableFuture<?> block(KeyedLimit key, List<String> budgetKeys, long micros) {
        return blocks.block(key, budgetKeys, micros);
    }

    @Override
    public CompletableFuture<?> unblock(KeyedLimit key, List<String> budgetKeys) {
        return Futures.all(key.blockKeys(budgetKeys).stream()
                .map(blockKey -> reset(blockKey)
                        .thenCompose(deleted -> new ScriptReply(deleted).number() == 0
                                ? completedFuture(true)
                                : blocks.unlist(key).thenApply(done -> true)))
                .toList());
    }

    @Override
    public CompletableFuture<Map<String, Long>> blocks(NamedLimit limit) {
        return blocks.read(limit);
    }

    @Override
    public void forgetLocalState() {
        memory.forgetLocalState();
    }

    private SharedScript queueFor(long members) {
        return members > MOST_MEMBERS_IN_SHORT_CALL ? longCalls : shortCalls;
    }

    @Override
    public int slot(String key) {
        return gateway.slot(key);
    }

    @Override
    public Duration timeout() {
        return gateway.timeout();
    }
}
