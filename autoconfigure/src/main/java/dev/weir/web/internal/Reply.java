package dev.weir.web.internal;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.engine.HttpReply;
import dev.weir.limit.internal.engine.RequestCharges;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What limits add to one response, on either kind of server: its headers, its charges and what happens when it ends. */
public class Reply implements HttpReply {

    private final LimitHeaders headers;
    private final RequestCharges charges;
    private final List<Supplier<CompletableFuture<?>>> atEnd = new ArrayList<>();
    private volatile boolean ended;

    protected Reply(HttpSupport http) {
        this.headers = new LimitHeaders(http);
        this.charges = new RequestCharges(http.admissions(), headers::add);
    }

    public LimitHeaders headers() {
        return headers;
    }

    @Override
    public void receive(CallDecision decision) {
        headers.add(decision);
    }

    @Override
    public RequestCharges charges() {
        return charges;
    }

    @Override
    public boolean hasEnded() {
        return ended;
    }

    @Override
    public boolean whenResponseEnds(Supplier<CompletableFuture<?>> action) {
        synchronized (atEnd) {
            return !ended && atEnd.add(action);
        }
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
