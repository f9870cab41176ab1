package dev.weir.limit.internal.engine;

import dev.weir.internal.async.Futures;
import dev.weir.internal.caller.CallerView;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The response that a limited call is part of, such as an HTTP response or a gRPC stream. It has the request's charges,
 * and what is to happen when the response ends.
 */
public class Reply {

    /** A caller whose response Weir follows. */
    public interface Holder {
        Reply reply();
    }

    private final Admissions admissions;
    private final RequestCharges charges;
    private final List<Supplier<CompletableFuture<?>>> atEnd = new ArrayList<>();
    private volatile @Nullable Consumer<Object> itemListener;
    private volatile @Nullable Throwable failure;
    private volatile boolean ended;

    public Reply(Admissions admissions) {
        this.admissions = admissions;
        this.charges = new RequestCharges(admissions, this::receive);
    }

    public static @Nullable Reply of(@Nullable CallerView caller) {
        return caller != null && caller.source() instanceof Holder holder ? holder.reply() : null;
    }

    /** Takes a decision, for a response that tells its caller of the budget. */
    public void receive(CallDecision decision) {}

    public RequestCharges charges() {
        return charges;
    }

    /** Returns whether the response has ended, even if the server has not reported that. Any thread may ask. */
    public boolean hasEnded() {
        return ended;
    }

    /** Releases a call's permits when the response has ended. Returns false if it is too late for that. */
    public boolean releaseAtEnd(List<PermitRequest> requests) {
        PermitRequest.endWhen(requests, this::hasEnded);
        return whenResponseEnds(() -> admissions.release(requests));
    }

    /** Runs an action when the response has ended, however it ends. Returns false if it is too late for that. */
    public boolean whenResponseEnds(Supplier<CompletableFuture<?>> action) {
        synchronized (atEnd) {
            return !ended && atEnd.add(action);
        }
    }

    public synchronized void whenItemIsSent(Consumer<Object> listener) {
        Consumer<Object> earlier = itemListener;
        itemListener = earlier == null ? listener : earlier.andThen(listener);
    }

    /** Returns what is to hear of each element of a streamed response, or null if no limit counts them. */
    public @Nullable Consumer<Object> itemListener() {
        return itemListener;
    }

    /** Returns whether a failure is only a sign that the caller has left. */
    public boolean isHangUp(Throwable failure) {
        return false;
    }

    /** Notes why the response is ending. A hang-up is a {@link CancellationException}. The first reason stands. */
    public synchronized void fail(Throwable reason) {
        if (failure == null) {
            failure = isHangUp(reason) ? new CancellationException() : reason;
        }
    }

    public @Nullable Throwable failure() {
        return failure;
    }

    /** Settles final costs and releases permits, the first time only. It never fails. */
    public CompletableFuture<?> end() {
        synchronized (atEnd) {
            boolean nothingToDo = ended || atEnd.isEmpty();
            ended = true;
            if (nothingToDo) {
                return Futures.DONE;
            }
        }
        return Futures.all(atEnd.stream().map(Supplier::get).toList());
    }
}
