package dev.weir.cache.internal.database;

import dev.weir.cache.internal.model.TableNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Remembers when tables were read, for the loads that may get such data without running its SQL: from their thread's
 * persistence context, or from another thread.
 *
 * <p>Nothing shows which thread works for a load. So a load depends on all that is read meanwhile on any thread, unless
 * that thread is a server's, a listener's or a scheduler's, and so has work of its own.
 */
final class Reads {

    /** A servlet container's threads only ever serve requests. */
    private static final List<String> CONTAINERS =
            List.of("org.apache.catalina.", "org.eclipse.jetty.server.", "io.undertow.server.");

    /** Under this code, a thread has work of its own. It may be from a shared pool, and work for a load next. */
    private static final List<String> OWN_TASKS = List.of(
            "io.grpc.internal.",
            "org.apache.dubbo.",
            "org.quartz.",
            "org.springframework.kafka.listener.",
            "org.springframework.amqp.rabbit.listener.",
            "org.springframework.jms.listener.",
            "org.springframework.scheduling.support.ScheduledMethodRunnable",
            "dev.weir.cache.internal.core.Refresher");

    /** Past this many, a read counts as one of any table. */
    private static final int MAX_TABLES = 10_000;

    /** Null until the answer of {@link #mayHelp} is known to hold for good. */
    private static final ThreadLocal<@Nullable Boolean> MAY_HELP = new ThreadLocal<>();

    /** The {@link System#nanoTime()} of each table's last read. */
    private final ThreadLocal<Map<String, Long>> ofThread = ThreadLocal.withInitial(HashMap::new);

    private final Map<String, Long> ofHelpers = new ConcurrentHashMap<>();
    private final AtomicInteger loads = new AtomicInteger();

    void noteOnThread(List<String> tables) {
        note(ofThread.get(), tables);
    }

    void noteForOtherThreads(List<String> tables) {
        if (loads.get() > 0 && mayHelp()) {
            note(ofHelpers, tables);
        }
    }

    /** Whether this thread may be working for another thread's load. */
    private static boolean mayHelp() {
        Boolean known = MAY_HELP.get();
        if (known != null) {
            return known;
        }
        List<String> stack = StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::getClassName).toList());
        boolean inContainer = hasAny(stack, CONTAINERS);
        if (!inContainer && hasAny(stack, OWN_TASKS)) {
            return false;
        }
        MAY_HELP.set(!inContainer);
        return !inContainer;
    }

    private static boolean hasAny(List<String> classes, List<String> prefixes) {
        return classes.stream().anyMatch(name -> prefixes.stream().anyMatch(name::startsWith));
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
