package dev.weir.benchmarks;

import static dev.weir.benchmarks.Workload.check;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * The JMH benchmark: one library on one row, in a JVM of its own. JMH measures throughput. Latency is sampled from the
 * same calls, which spares a second run, and goes back to {@link Timings} in a file.
 */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH fills the parameters and calls the set-up methods.
public class Calls {

    private static final Duration BURST = Duration.ofMillis(400);
    private static final Duration PAUSE = Duration.ofMillis(100);
    private static final Duration LONGEST_BURSTS = Duration.ofSeconds(45);

    @Param("limit-1")
    public String row;

    @Param("WEIR")
    public String library;

    private Row spec;
    private Workload workload;
    private PlainRedis redis;
    private final Queue<Caller> measured = new ConcurrentLinkedQueue<>();
    private boolean measuring;
    private long startNanos;
    private long scriptsBefore;
    private long hitsBefore;
    private long keysBefore;
    private double cpuSecondsBefore;
    private long jvmNanosBefore;

    @Setup(Level.Trial)
    public void open() {
        spec = Row.withId(row);
        redis = new PlainRedis(Integer.getInteger(Timings.PORT));
        workload = Workload.open(spec.work(), Library.valueOf(library), Integer.getInteger(Timings.PORT));
        Crowd.callEach(workload, 0, spec.work().keysToPrepare());
        letTheCompilerWork();
    }

    /** The JIT compiler shares the cores with the callers, so a library runs in bursts until little is left to compile. */
    private void letTheCompilerWork() {
        long end = System.nanoTime() + LONGEST_BURSTS.toNanos();
        for (int quiet = 0; quiet < 2 && System.nanoTime() - end < 0; ) {
            long before = compiledMillis();
            long burstEnd = System.nanoTime() + BURST.toNanos();
            Crowd.sum(0, spec.threads(), thread -> {
                while (System.nanoTime() - burstEnd < 0) {
                    workload.call(spec.work().nextKey());
                }
                return 0;
            });
            for (long seen = -1; seen != compiledMillis(); LockSupport.parkNanos(PAUSE.toNanos())) {
                seen = compiledMillis();
            }
            quiet = compiledMillis() - before < BURST.toMillis() / 5 ? quiet + 1 : 0;
        }
    }

    private static long compiledMillis() {
        return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }

    /** Not a shared JMH set-up method, for which the other 63 threads would spin and starve this one. */
    private synchronized void begin() {
        if (!measuring) {
            measuring = true;
            workload.begin();
            scriptsBefore = redis.scriptsRun();
            hitsBefore = redis.hits();
            keysBefore = redis.commands.dbsize();
            cpuSecondsBefore = redis.cpuSeconds();
            jvmNanosBefore = jvmCpuNanos();
            startNanos = System.nanoTime();
        }
    }

    private static long jvmCpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    @Benchmark
    public boolean call(Caller caller) {
        int key = spec.work().nextKey();
        boolean result;
        if (--caller.untilSample > 0) {
            result = workload.call(key);
        } else {
            caller.untilSample = caller.callsPerSample;
            long start = System.nanoTime();
            result = workload.call(key);
            caller.latencyNanos.recordValue(System.nanoTime() - start);
        }
        caller.calls++;
        caller.passed += result ? 1 : 0;
        return result;
    }

    @TearDown(Level.Trial)
    public void close() throws IOException {
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        double scriptsPerSecond = (redis.scriptsRun() - scriptsBefore) / seconds;
        double cpuSeconds = redis.cpuSeconds() - cpuSecondsBefore;
        long jvmNanos = jvmCpuNanos() - jvmNanosBefore;
        long calls = measured.stream().mapToLong(caller -> caller.calls).sum();
        long passed = measured.stream().mapToLong(caller -> caller.passed).sum();
        Histogram latencyNanos = new Histogram(3);
        measured.forEach(caller -> latencyNanos.add(caller.latencyNanos));
        String failure = "";
        try {
            verify(new Workload.Window(
                    calls, passed, seconds, redis.hits() - hitsBefore, redis.commands.dbsize() - keysBefore));
        } catch (RuntimeException e) {
            failure = String.valueOf(e.getMessage());
        }
        new Observed(
                        latencyNanos.getValueAtPercentile(50),
                        latencyNanos.getValueAtPercentile(99),
                        scriptsPerSecond,
                        1e9 * cpuSeconds / calls,
                        (double) jvmNanos / calls,
                        workload.note(),
                        failure)
                .write(Path.of(System.getProperty(Timings.OBSERVED)));
        workload.close();
        redis.close();
    }

    private void verify(Workload.Window window) {
        String share = window.passed() + " of " + window.calls() + " calls passed";
        if (spec.work() instanceof Work.Limiting limit && limit.isFlooded()) {
            check(window.passed() <= limit.capacity() + limit.refillIn(window.seconds()), share);
            check(window.passed() < window.calls(), share);
        } else {
            check(window.passed() == window.calls(), share);
        }
        workload.verify(window);
    }

    /**
     * One thread's counts. They begin with the last warm-up iteration, because taking the first readings runs code that
     * makes the JIT compiler redo some of its work. Latencies are those of the measured iterations alone.
     */
    @State(Scope.Thread)
    public static class Caller {

        final Histogram latencyNanos = new Histogram(3);
        int iterationsBegun;
        int callsPerSample;
        int untilSample;
        long calls;
        long passed;

        @Setup(Level.Iteration)
        public void prepare(Calls shared) {
            callsPerSample = shared.spec.callsPerSample();
            iterationsBegun++;
            if (iterationsBegun == Timings.WARMUP_ITERATIONS) {
                shared.begin();
                shared.measured.add(this);
                untilSample = 1 + ThreadLocalRandom.current().nextInt(callsPerSample);
                calls = 0;
                passed = 0;
            } else if (iterationsBegun == Timings.WARMUP_ITERATIONS + 1) {
                latencyNanos.reset();
            }
        }
    }
}
