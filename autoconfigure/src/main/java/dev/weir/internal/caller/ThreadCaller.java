package dev.weir.internal.caller;

import dev.weir.Caller;
import org.jspecify.annotations.Nullable;

/** The caller of a thread that has been handed a message or a task. Whoever sets it takes it away afterwards. */
public final class ThreadCaller {

    private static final ThreadLocal<@Nullable Caller> CURRENT = new ThreadLocal<>();

    private ThreadCaller() {}

    public static @Nullable Caller get() {
        return CURRENT.get();
    }

    public static void set(@Nullable Caller caller) {
        CURRENT.set(caller);
    }
}
