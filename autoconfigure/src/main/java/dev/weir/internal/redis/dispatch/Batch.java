package dev.weir.internal.redis.dispatch;

import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.connection.RedisErrors;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** Several calls of one slot in one script. {@code call-many.lua} describes its arguments and its reply. */
final class Batch extends ScriptCall {

    /** Errors that refuse a whole script before it runs, although they may concern the keys of only one call. */
    private static final Pattern ABOUT_SOME_KEYS = Pattern.compile("ASK |TRYAGAIN |(ERR )?CROSSSLOT |NOPERM ");

    /** The head of an answer is its length times this, plus the number of calls that it serves. */
    private static final int LENGTH_FACTOR = 256;

    private final List<ScriptCall> calls;

    private Batch(
            TimedScript script, List<ScriptCall> calls, List<String> keys, List<byte[]> args, CallReporter reporter) {
        super(script, calls.get(0).traffic, calls.get(0).slot, calls.get(0).primary, keys, args, reporter);
        this.calls = calls;
    }

    static Batch of(TimedScript script, List<ScriptCall> calls, CallReporter reporter) {
        ScriptCall typical = calls.get(0);
        List<String> keys = new ArrayList<>(calls.size() * typical.keys.size());
        List<byte[]> args = new ArrayList<>(calls.size() * typical.args.size() + 1);
        byte[] counts = new byte[3 * calls.size()];
        int at = 0;
        ScriptCall previous = null;
        for (ScriptCall call : calls) {
            if (previous != null && isRepeat(previous, call)) {
                counts[at - 1]++;
                continue;
            }
            counts[at++] = (byte) call.keys.size();
            counts[at++] = (byte) call.args.size();
            counts[at++] = 1;
            keys.addAll(call.keys);
            args.addAll(call.args);
            previous = call;
        }
        args.add(0, Arrays.copyOf(counts, at));
        return new Batch(script, calls, keys, args, reporter);
    }

    private static boolean isRepeat(ScriptCall previous, ScriptCall call) {
        if (!previous.keys.equals(call.keys) || previous.args.size() != call.args.size()) {
            return false;
        }
        for (int i = 0; i < call.args.size(); i++) {
            if (!Arrays.equals(previous.args.get(i), call.args.get(i))) {
                return false;
            }
        }
        return true;
    }

    static boolean mayConcernOneCall(String error) {
        return ABOUT_SOME_KEYS.matcher(error).lookingAt();
    }

    /** Ends a batch of which nothing ran. Returns its calls, to be sent one by one, unless it has timed out already. */
    List<ScriptCall> split() {
        return complete(List.of(0L)) ? calls : List.of();
    }

    /** Returns the calls that did not run because the script had read enough, given its reply. */
    List<ScriptCall> leftOver(List<Object> replies) {
        return calls.subList(calls.size() - ((Long) replies.get(0)).intValue(), calls.size());
    }

    /** Hands each call its share of the outcome, once the batch is done. A batch that was split has no replies. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void deliver() {
        whenComplete((replies, failure) -> {
            if (failure != null) {
                calls.forEach(call -> call.completeExceptionally(failure));
                return;
            }
            for (int call = 0, at = 1; at < replies.size(); ) {
                Object head = replies.get(at++);
                if (head instanceof Long packed) {
                    int end = at + (int) (packed / LENGTH_FACTOR);
                    List<Object> reply = replies.subList(at, end);
                    for (long served = packed % LENGTH_FACTOR; served > 0; served--) {
                        calls.get(call++).complete(reply);
                    }
                    at = end;
                } else {
                    calls.get(call++).completeExceptionally(RedisErrors.raisedInScript(ScriptReply.text(head), script));
                }
            }
        });
    }
}
