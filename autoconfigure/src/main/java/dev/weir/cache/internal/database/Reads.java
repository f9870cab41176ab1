package dev.weir.cache.internal.database;

import dev.weir.cache.internal.model.TableNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Remembers when tables were read, for the loads that may get such data without running its SQL: from their thread's
 * persistence context, or from another thread.
 *
 * <p>Nothing shows which thread works for a load. So a load depends on all that is read meanwhile on any thread, unless that
 * thread is a server's, a listener's or a scheduler's, and so has work of its own.
 */
final class Reads {

    /** The code at the bottom of the threads that work for no load but their own. */
    private static final Pattern OWN_WORK = Pattern.compile("(org\\.apache\\.catalina|org\\.eclipse\\.jetty\\.server"
            + "|io\\.undertow\\.server|io\\.grpc\\.internal|org\\.springframework\\.(kafka|amqp\\.rabbit|jms)\\.listener)\\..*"
            + "|(org\\.quartz|org\\.apache\\.dubbo)\\..*|org\\.springframework\\.scheduling\\.support\\.ScheduledMethodRunnable"
            + "|dev\\.weir\\.cache\\.internal\\.core\\.Refresher");

    /** Past this many, a read counts as one of any table. */
    private static final int MAX_TABLES = 10_000;

    private static final ThreadLocal<Boolean> MAY_HELP = ThreadLocal.withInitial(() -> StackWalker.getInstance()
            .walk(frames -> frames.noneMatch(
                    frame -> OWN_WORK.matcher(frame.getClassName()).matches())));

    /** The {@link System#nanoTime()} of each table's last read. */
    private final ThreadLocal<Map<String, Long>> ofThread = ThreadLocal.withInitial(HashMap::new);

    private final Map<String, Long> ofHelpers = new ConcurrentHashMap<>();
    private final AtomicInteger loads = new AtomicInteger();

    void noteOnThread(List<String> tables) {
        note(ofThread.get(), tables);
    }

    void noteForOtherThreads(List<String> tables) {
        if (loads.get() > 0 && MAY_HELP.get()) {
            note(ofHelpers, tables);
        }
    }

    private static void note(Map<String, Long> log, List<String> tables) {
        Long now = System.nanoTime();
        for (String table : tables) {
            log.put(log.size() < MAX_TABLES ? table : TableNames.ANY, now);
        }
    }

    List<String> onThreadSince(long nanos) {
        return since(ofThread.get(), nanos);
    }

    /** Call the result once. It gives what other threads have read in between. */
    Supplier<List<String>> watchOtherThreads() {
        long began = System.nanoTime();
        loads.incrementAndGet();
        return () -> {
            loads.decrementAndGet();
            return since(ofHelpers, began);
        };
    }

    private static List<String> since(Map<String, Long> log, long nanos) {
        return log.entrySet().stream()
                .filter(read -> read.getValue() >= nanos)
                .map(Map.Entry::getKey)
                .toList();
    }
}
