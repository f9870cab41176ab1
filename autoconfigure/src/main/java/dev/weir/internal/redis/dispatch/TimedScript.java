package dev.weir.internal.redis.dispatch;

import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.connection.Request;
import dev.weir.internal.redis.connection.Sharding;
import java.util.ArrayList;
import java.util.List;

/**
 * A shared script in the two forms in which it can learn Redis's time: by {@code TIME}, and without it. Both read one
 * clock, so nodes agree whichever they use.
 *
 * <p>The second form is for servers such as ElastiCache Serverless, and for a user without {@code +time}. It sets the
 * key
 * <code>&lt;prefix&gt;:time:{tag}</code> to expire at a known time, reads the life that is left, and deletes it. That
 * is exact to the millisecond, and adds three commands to each round trip, two of them writes. While Redis is full, a
 * node goes by its own clock. While a Cluster slot moves, its calls wait, as that key is on neither server.
 */
record TimedScript(Script byTime, Script byExpiry) {
    private static final Script TIME = Script.of(TimedScript.class, "time.lua", "call-begin.lua");
    private static final Script EXPIRY = Script.of(TimedScript.class, "time-by-expiry.lua", "call-begin.lua");

    static TimedScript of(Script script, Script ending) {
        return new TimedScript(script.between(TIME, ending), script.between(EXPIRY, ending));
    }

    /** Whether this error is that of {@code time.lua}, so that nothing ran. */
    static boolean lacksTime(String error) {
        return error.startsWith("NOTIME ") || error.startsWith("ERR NOTIME ");
    }

    /** Adds the key and the argument of {@code time-by-expiry.lua}. The key lies on the shard of the others. */
    Request withoutTime(boolean inFull, List<String> keys, List<byte[]> args, String keyPrefix) {
        List<String> allKeys = new ArrayList<>(keys);
        allKeys.add(keyPrefix + ":time:{" + (keys.isEmpty() ? "" : Sharding.tagOf(keys.get(0))) + "}");
        List<byte[]> allArgs = new ArrayList<>(args);
        allArgs.add(Args.of(System.currentTimeMillis()));
        return Request.script(byExpiry, inFull, allKeys, allArgs);
    }

    @Override
    public String toString() {
        return byTime.toString();
    }
}
