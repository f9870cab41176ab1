package dev.weir.limit;

/** Counts calls that a limit lets through. */
public final class Calls {

    private Calls() {}

    public static int passed(int calls, Runnable call) {
        int refused = 0;
        for (int i = 0; i < calls; i++) {
            try {
                call.run();
            } catch (RateLimitExceededException ex) {
                refused++;
            }
        }
        return calls - refused;
    }
}
