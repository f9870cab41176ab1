package dev.weir.benchmarks;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;

/** Visits a range of keys from 64 threads. */
final class Crowd {

    private Crowd() {}

    /** Calls each key from {@code from} up to {@code to} once, and returns how many calls passed. */
    static long callEach(Workload workload, int from, int to) {
        return sum(from, to, key -> workload.prepare(key) ? 1 : 0);
    }

    static long sum(int from, int to, IntToLongFunction visit) {
        AtomicInteger next = new AtomicInteger(from);
        return Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> {
                            long sum = 0;
                            for (int key = next.getAndIncrement(); key < to; key = next.getAndIncrement()) {
                                sum += visit.applyAsLong(key);
                            }
                            return sum;
                        },
                        task -> new Thread(task, "crowd").start()))
                .limit(64)
                .toList()
                .stream()
                .mapToLong(CompletableFuture::join)
                .sum();
    }
}
