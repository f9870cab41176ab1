package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.OncePerMinute;
import dev.weir.internal.async.Threads;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Frees the memory of entries that a clear has made unreadable, where they would not expire soon. It scans Redis on one
 * thread, with a pause after each page.
 */
final class Reclaimer implements AutoCloseable {

    private static final Log LOG = LogFactory.getLog(Reclaimer.class);
    private static final int KEYS_AT_ONCE = 100;
    private static final long PAUSE_MILLIS = 10;

    /** Clears within this time share a scan. */
    private static final long DELAY_MILLIS = 1_000;

    private final KeyLayout layout;
    private final EntryScripts scripts;
    private final Function<String, Stream<String>> scan;
    private final ScheduledThreadPoolExecutor thread = Threads.timer("weir-reclaim-");

    /** The caches whose scan is scheduled. */
    private final Set<String> waiting = ConcurrentHashMap.newKeySet();

    private final OncePerMinute warning = new OncePerMinute();

    /** {@code scan} gives the keys that match a pattern. */
    Reclaimer(KeyLayout layout, EntryScripts scripts, Function<String, Stream<String>> scan) {
        this.layout = layout;
        this.scripts = scripts;
        this.scan = scan;
        thread.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void reclaim(String cache) {
        if (waiting.add(cache)) {
            thread.schedule(() -> sweep(cache), DELAY_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void sweep(String cache) {
        waiting.remove(cache);
        try {
            Iterator<String> keys = scan.apply(layout.entriesOf(cache)).iterator();
            while (keys.hasNext()) {
                List<CompletableFuture<?>> some = new ArrayList<>();
                while (some.size() < KEYS_AT_ONCE && keys.hasNext()) {
                    some.add(freeIfInvalid(layout.addressOf(keys.next())));
                }
                Futures.join(Futures.all(some));
                Thread.sleep(PAUSE_MILLIS);
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException failure) {
            if (!thread.isShutdown() && warning.isDue()) {
                LOG.warn("The entries of a cleared cache keep their memory until its next clear, as a scan failed: "
                        + failure.getMessage());
            }
        }
    }

    /** The first record is the newest, so if a clear has reached that, it has reached them all. */
    private CompletableFuture<Boolean> freeIfInvalid(EntryAddress address) {
        return scripts.peek(address).thenCompose(reply -> {
            List<EntryRecord> records = EntryRecord.readAny(reply.string());
            if (records.isEmpty()) {
                return completedFuture(false);
            }
            EntryRecord first = records.get(0);
            if (!first.tags().equals(address.joinedTags())) {
                return address.tags().isEmpty()
                        ? freeIfInvalid(address.withTags(first.tagList()))
                        : completedFuture(false);
            }
            return first.isValidUnder(reply.versions())
                            || !records.stream().allMatch(other -> other.tags().equals(first.tags()))
                    ? completedFuture(false)
                    : scripts.edit(address, List.of(EntryRecord.seen(first.string())))
                            .thenApply(done -> true);
        });
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
