package dev.weir.cache;

import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Calls on threads of their own. */
final class Callers<T> {

    private final List<FutureTask<T>> calls;
    private final List<Thread> threads;

    private Callers(List<FutureTask<T>> calls) {
        this.calls = calls;
        this.threads = calls.stream().map(Thread::new).toList();
        threads.forEach(Thread::start);
    }

    static <T> Callers<T> start(Callable<T> call) {
        return new Callers<>(List.of(new FutureTask<>(call)));
    }

    static <T> Callers<T> start(int count, IntFunction<T> call) {
        return new Callers<>(IntStream.range(0, count)
                .mapToObj(i -> new FutureTask<>(() -> call.apply(i)))
                .toList());
    }

    /** Returns once every call is waiting for something, or has ended. */
    Callers<T> blocked() {
        TestRedis.until(() -> threads.stream()
                .map(Thread::getState)
                .noneMatch(state -> state == Thread.State.RUNNABLE || state == Thread.State.BLOCKED));
        return this;
    }

    T result() {
        return results().get(0);
    }

    List<T> results() {
        return calls.stream().map(Callers::resultOf).toList();
    }

    private static <T> T resultOf(FutureTask<T> call) {
        try {
            return call.get(60, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException thrown ? thrown : new IllegalStateException(e);
        } catch (InterruptedException | TimeoutException e) {
            throw new AssertionError(e);
        }
    }
}
