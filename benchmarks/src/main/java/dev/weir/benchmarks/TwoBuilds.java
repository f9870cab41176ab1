package dev.weir.benchmarks;

import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleSupplier;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/**
 * Compares this build's speed with another's, more finely than two runs on a noisy machine can. Both are loaded into one
 * JVM and take short turns. The arguments are the other build's {@code weir-benchmarks.jar}, and the rows.
 */
public final class TwoBuilds {

    private static final int ROUNDS = 13;
    private static final int WARM_UP_TURNS = 50;
    private static final int TURNS = 41;
    private static final long TURN_NANOS = 40_000_000;

    private TwoBuilds() {}

    public static void main(String[] args) throws Exception {
        URL own = TwoBuilds.class.getProtectionDomain().getCodeSource().getLocation();
        URL other = Path.of(args[0]).toUri().toURL();
        System.out.println("| Row | This build's speed | Rounds |\n|---|--:|---|");
        for (String row : List.of(args).subList(1, args.length)) {
            double[] ratios = new double[ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                ratios[round] = round % 2 == 0 ? ratio(row, own, other) : 1 / ratio(row, other, own);
            }
            Arrays.sort(ratios);
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %.3f× | %.3f to %.3f |%n",
                    row,
                    ratios[ROUNDS / 2],
                    ratios[0],
                    ratios[ROUNDS - 1]);
        }
        System.exit(0);
    }

    /** Each round loads both builds afresh, as the JIT compiler's choices alone can make a difference of a few percent. */
    private static double ratio(String row, URL first, URL second) throws Exception {
        try (TestRedis oneRedis = TestRedis.start();
                TestRedis otherRedis = TestRedis.start();
                AutoCloseable one = open(row, oneRedis, first);
                AutoCloseable other = open(row, otherRedis, second)) {
            double[] ratios = new double[TURNS];
            for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
                ratios[Math.max(turn, 0)] =
                        ((DoubleSupplier) one).getAsDouble() / ((DoubleSupplier) other).getAsDouble();
            }
            Arrays.sort(ratios);
            return ratios[TURNS / 2];
        }
    }

    /** An older build has no {@link Side}, and gets this one's. */
    private static AutoCloseable open(String row, TestRedis redis, URL build)
            throws IOException, ReflectiveOperationException {
        byte[] side =
                new ClassPathResource(ClassUtils.getClassFileName(Side.class), Side.class).getContentAsByteArray();
        ClassLoader loader = new URLClassLoader(new URL[] {build}, ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                return name.equals(Side.class.getName())
                        ? defineClass(name, side, 0, side.length)
                        : super.findClass(name);
            }
        };
        Thread.currentThread().setContextClassLoader(loader);
        return (AutoCloseable) loader.loadClass(Side.class.getName())
                .getConstructor(String.class, int.class)
                .newInstance(row, redis.server().port());
    }

    /** One build's workload. It takes a turn, and gives the calls a nanosecond. */
    public static final class Side implements DoubleSupplier, AutoCloseable {

        private final Row row;
        private final Workload workload;

        public Side(String id, int port) {
            row = Row.withId(id);
            workload = Workload.open(row.work(), Library.WEIR, port);
            Crowd.callEach(workload, 0, row.work().keysToPrepare());
        }

        @Override
        public double getAsDouble() {
            long start = System.nanoTime();
            long calls = row.threads() == 1
                    ? callUntil(start + TURN_NANOS)
                    : Crowd.sum(0, row.threads(), thread -> callUntil(start + TURN_NANOS));
            return (double) calls / (System.nanoTime() - start);
        }

        private long callUntil(long endNanos) {
            int callsAtOnce = row.callsPerSample();
            long made = 0;
            while (System.nanoTime() - endNanos < 0) {
                for (int i = 0; i < callsAtOnce; i++) {
                    made += workload.call(row.work().nextKey()) || row.work() instanceof Work.Limiting ? 1 : 0;
                }
            }
            return made;
        }

        @Override
        public void close() {
            workload.close();
        }
    }
}
