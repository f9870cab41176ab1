package dev.weir.benchmarks.tables;

import static org.springframework.util.Assert.state;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.LongToIntFunction;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Prints what invalidation by tables costs. The sides of a comparison take short turns in one JVM, so that noise hits them alike. */
public final class TableCosts {

    private static final int WARM_UP_TURNS = 40;
    private static final int TURNS = 61;
    private static final long TURN_NANOS = 50_000_000;
    private static final int READS_PER_SECOND = 5_000;
    private static final int SECONDS = 15;

    private TableCosts() {}

    public static void main(String[] args) {
        try (TestRedis redis = TestRedis.start();
                App plain = Offers.start(redis, false);
                App watched = Offers.start(redis, true)) {
            Offers without = plain.get(Offers.class);
            Offers with = watched.get(Offers.class);
            System.out.println("| Work | Without `tables` | With | More |\n|---|--:|--:|--:|");
            for (int id = 0; id < Offers.ROWS; id++) {
                state(
                        with.byTable(id).equals(without.byTable(id))
                                && with.remote(id).equals(without.remote(id)),
                        "The values differ");
            }
            long loads = with.loads() + without.loads();
            compare("A local hit", 1_000, without::byTable, with::byTable);
            compare("A Redis hit", 1, without::remote, with::remote);
            state(with.loads() + without.loads() == loads, "A hit ran the method");
            compare("A `SELECT` that has been seen before", 100, without::select, with::select);
            compareCommits("", plain, watched);
            try (TestRedis cluster = TestRedis.startCluster(0);
                    App plainOnCluster = Offers.start(cluster, false);
                    App watchedOnCluster = Offers.start(cluster, true)) {
                compareCommits(", on a Cluster", plainOnCluster, watchedOnCluster);
            }
            System.out.println("\n| Writes a second | Hits with `tables` | Hits with keys |\n|--:|--:|--:|");
            for (int writes : List.of(1, 10, 100)) {
                System.out.printf(
                        Locale.ROOT,
                        "| %d | %.1f%% | %.1f%% |%n",
                        writes,
                        hitPercent(with, with::byTable, with::update, writes),
                        hitPercent(without, without::byKey, without::updateAndInvalidate, writes));
            }
        }
        System.exit(0);
    }

    private static void compareCommits(String where, App plain, App watched) {
        Offers without = plain.get(Offers.class);
        Offers with = watched.get(Offers.class);
        LongToIntFunction byKey = inTransaction(plain, without::updateAndInvalidate);
        LongToIntFunction byTable = inTransaction(watched, with::update);
        compareSeldom("A commit, beside one with `@Invalidates`" + where, byKey, byTable);
        compare("The same, one after another" + where, 1, byKey, byTable);
        compare("The same, beside one with no invalidation" + where, 1, inTransaction(plain, without::update), byTable);
    }

    private static LongToIntFunction inTransaction(App app, LongToIntFunction write) {
        TransactionTemplate transaction =
                new TransactionTemplate(new JdbcTransactionManager(app.get(DataSource.class)));
        return id -> Objects.requireNonNull(transaction.execute(status -> write.applyAsInt(id)));
    }

    private static void compare(String work, int callsAtOnce, LongToIntFunction without, LongToIntFunction with) {
        double[][] nanos = new double[2][TURNS];
        for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
            nanos[0][Math.max(0, turn)] = nanosPerCall(without, callsAtOnce, TURN_NANOS);
            nanos[1][Math.max(0, turn)] = nanosPerCall(with, callsAtOnce, TURN_NANOS);
        }
        print(work, nanos);
    }

    /** A node that writes this seldom shares no guard. */
    private static void compareSeldom(String work, LongToIntFunction without, LongToIntFunction with) {
        for (int i = 0; i < WARM_UP_TURNS; i++) {
            nanosPerCall(i % 2 == 0 ? without : with, 1, 2 * TURN_NANOS);
        }
        LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(3));
        double[][] nanos = new double[2][10 * TURNS];
        for (int turn = 0; turn < nanos[0].length; turn++) {
            for (int side = 0; side < 2; side++) {
                LockSupport.parkNanos(5_000_000);
                nanos[side][turn] = nanosPerCall(side == 0 ? without : with, 1, 0);
            }
        }
        print(work, nanos);
    }

    private static double nanosPerCall(LongToIntFunction call, int callsAtOnce, long forNanos) {
        long start = System.nanoTime();
        long calls = 0;
        long sum = 0;
        do {
            for (int i = 0; i < callsAtOnce; i++) {
                sum += call.applyAsInt(calls++ % Offers.ROWS);
            }
        } while (System.nanoTime() - start < forNanos);
        state(sum >= 0, "A stock is negative");
        return (double) (System.nanoTime() - start) / calls;
    }

    private static void print(String work, double[][] nanos) {
        double without = median(nanos[0]);
        double with = median(nanos[1]);
        System.out.printf(
                Locale.ROOT,
                "| %s | %s | %s | %+.0f%% |%n",
                work,
                time(without),
                time(with),
                100 * (with / without - 1));
    }

    private static double median(double[] values) {
        return DoubleStream.of(values).sorted().toArray()[values.length / 2];
    }

    private static String time(double nanos) {
        return String.format(
                Locale.ROOT,
                nanos < 1e3 ? "%.0f ns" : nanos < 1e4 ? "%.2f µs" : "%.0f µs",
                nanos < 1e3 ? nanos : nanos / 1e3);
    }

    /** One thread reads and writes at a steady pace. The ids of both follow Zipf's law with exponent 1. */
    private static double hitPercent(
            Offers offers, LongToIntFunction read, LongToIntFunction write, int writesPerSecond) {
        Random random = new Random(1);
        LongSupplier id = () -> (long) Math.pow(Offers.ROWS + 1, random.nextDouble()) - 1;
        state(LongStream.range(0, Offers.ROWS).mapToInt(read).sum() >= 0, "A stock is negative");
        long loads = offers.loads();
        long start = System.nanoTime();
        int reads = READS_PER_SECOND * SECONDS;
        for (int i = 0; i < reads; i++) {
            LockSupport.parkNanos(start + i * 1_000_000_000L / READS_PER_SECOND - System.nanoTime());
            if (i % (READS_PER_SECOND / writesPerSecond) == 0) {
                state(write.applyAsInt(id.getAsLong()) == 1, "Nothing was written");
            }
            state(read.applyAsInt(id.getAsLong()) >= 0, "A stock is negative");
        }
        return 100 - 100.0 * (offers.loads() - loads) / reads;
    }
}
