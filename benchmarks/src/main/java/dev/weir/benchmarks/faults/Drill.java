package dev.weir.benchmarks.faults;

import dev.weir.testing.Sentinels;
import java.io.IOException;

/** Times Weir, at its default settings, through each fault. The one argument is the number of runs (3). */
public final class Drill {

    private Drill() {}

    /** Prints a Markdown table, or throws if any caller saw an exception. */
    public static void main(String[] args) throws IOException {
        Rig.quieten();
        int runs = args.length > 0 ? Integer.parseInt(args[0]) : 3;
        Readings readings = new Readings();
        OutageDrills outages = new OutageDrills(readings);
        FailoverDrills failovers = new FailoverDrills(readings);
        outages.warmUp();
        for (int run = 1; run <= runs; run++) {
            System.err.println("Run " + run + " of " + runs);
            outages.frozenAndKilled();
            outages.downAtStartUp();
            outages.cutOff();
            outages.leaseHolderDies();
            outages.jvmPauses();
            failovers.sentinel("Sentinel failover, primary killed", redis -> redis.primary.kill());
            failovers.sentinel("Sentinel failover, by command", Sentinels::failOver);
            failovers.cluster();
        }
        System.out.printf("%n%s%n%d runs; no caller saw an exception. %s.%n", readings, runs, Rig.describeMachine());
    }
}
