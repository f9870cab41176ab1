package dev.weir.internal.redis.dispatch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.Traffic;
import dev.weir.internal.redis.connection.Connector;
import dev.weir.internal.redis.connection.Primary;
import dev.weir.internal.redis.connection.RedisErrors;
import dev.weir.internal.redis.connection.Request;
import dev.weir.internal.redis.connection.ServerLink;
import dev.weir.internal.redis.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Sends reading commands without a script, which saves a lone caller the time that Redis takes to run one. */
public record PlainReads(Topology topology, Connector connector, CallReporter reporter) {

    /**
     * Gives no replies where a script must ask instead. A proxy may send a plain read to a replica, so it gets none.
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    public CompletableFuture<List<List<Object>>> send(List<List<String>> commands) {
        Primary owner = topology.owner(connector.sharding().slot(commands.get(0).get(1)));
        if (owner == null || connector.sharding().isByProxy()) {
            return completedFuture(List.of());
        }
        List<Request> requests = new ArrayList<>(commands.size());
        commands.forEach(words -> requests.add(Request.of(words)));
        ServerLink link = owner.link(Traffic.CACHE_READS);
        long start = System.nanoTime();
        long sentAt = connector.deadlines().now();
        if (!link.sendTogether(requests)) {
            return completedFuture(List.of());
        }
        CompletableFuture<List<List<Object>>> replies = new CompletableFuture<>();
        connector.deadlines().watch(replies, link.pace()::lastAnswer);
        // Replies come in order, so the others are there when the last is.
        requests.get(requests.size() - 1).whenComplete((last, failure) -> {
            if (failure != null && RedisErrors.reply(failure) == null) {
                replies.completeExceptionally(RedisErrors.translate(failure, "a read"));
                return;
            }
            long nanos = System.nanoTime() - start;
            link.pace().answered(nanos, sentAt, false);
            replies.complete(repliesTo(requests));
            reporter.answered(nanos);
        });
        return replies.whenComplete((all, failure) -> {
            if (failure instanceof RedisUnavailableException outage) {
                reporter.unavailable(owner, true, outage);
            }
        });
    }

    private static List<List<Object>> repliesTo(List<Request> requests) {
        List<List<Object>> replies = new ArrayList<>(requests.size());
        for (Request request : requests) {
            if (request.isCompletedExceptionally()) {
                return List.of();
            }
            replies.add(request.join());
        }
        return replies;
    }
}
