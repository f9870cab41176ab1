package dev.weir.internal.async;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Makes Weir's background threads, none of which keeps the JVM alive. */
public final class Threads {

    private Threads() {}

    public static ThreadFactory daemons(String namePrefix) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory(namePrefix);
        threads.setDaemon(true);
        return threads;
    }

    /** Returns a timer with one thread, whose cancelled tasks take no memory. */
    public static ScheduledThreadPoolExecutor timer(String namePrefix) {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons(namePrefix));
        timer.setRemoveOnCancelPolicy(true);
        return timer;
    }
}
