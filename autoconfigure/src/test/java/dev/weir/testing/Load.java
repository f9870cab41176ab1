package dev.weir.testing;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** Threads that repeat a step, which is given a running count, until they are closed. A step that throws ends one. */
public final class Load implements AutoCloseable {

    private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    private final AtomicLong steps = new AtomicLong();
    private final List<Thread> threads;
    private volatile boolean closed;

    public Load(int threadCount, LongConsumer step) {
        Runnable loop = () -> {
            while (!closed) {
                step.accept(steps.getAndIncrement());
            }
        };
        threads = Stream.generate(() -> new Thread(loop, "load"))
                .limit(threadCount)
                .toList();
        for (Thread thread : threads) {
            thread.setUncaughtExceptionHandler((which, failure) -> failures.add(failure));
            thread.start();
        }
    }

    public long steps() {
        return steps.get();
    }

    public boolean hasFailed() {
        return !failures.isEmpty();
    }

    /** Waits until this many more steps have begun, or one has failed. */
    public void awaitSteps(int more) {
        long target = steps() + more;
        TestRedis.until(() -> steps() >= target || hasFailed());
    }

    /** Ends the threads, and throws if any step did. */
    @Override
    public void close() {
        closed = true;
        TestRedis.until(() -> threads.stream().noneMatch(Thread::isAlive));
        if (hasFailed()) {
            throw new AssertionError(failures.size() + " of the threads failed", failures.peek());
        }
    }

    /** Returns random text of this length, which JSON does not escape and compression shrinks by less than a fifth. */
    public static String noise(int length) {
        byte[] text = new byte[length];
        ThreadLocalRandom.current().nextBytes(text);
        for (int i = 0; i < length; i++) {
            int letter = '#' + Math.floorMod(text[i], 92);
            text[i] = (byte) (letter == '\\' ? ' ' : letter);
        }
        return new String(text, StandardCharsets.US_ASCII);
    }
}
