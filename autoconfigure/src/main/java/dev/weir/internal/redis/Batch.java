package dev.weir.internal.redis;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Several calls of one slot in one script. {@code call-many.lua} describes its arguments and its reply. */
final class Batch extends ScriptCall {

    /** Errors that refuse a whole script before it runs, although they may concern the keys of only one call. */
    private static final Pattern ABOUT_SOME_KEYS = Pattern.compile("ASK |TRYAGAIN |CROSSSLOT |NOPERM ");

    private final List<ScriptCall> calls;

    private Batch(Router router, Script script, List<ScriptCall> calls, List<String> keys, List<byte[]> args) {
        super(router, script, calls.get(0).slot, keys, args);
        this.calls = calls;
    }

    static Batch of(Router router, Script script, List<ScriptCall> calls) {
        ScriptCall typical = calls.get(0);
        List<String> keys = new ArrayList<>(calls.size() * typical.keys.size());
        List<byte[]> args = new ArrayList<>(calls.size() * typical.args.size() + 1);
        byte[] counts = new byte[2 * calls.size()];
        args.add(counts);
        int i = 0;
        for (ScriptCall call : calls) {
            counts[i++] = (byte) call.keys.size();
            counts[i++] = (byte) call.args.size();
            keys.addAll(call.keys);
            args.addAll(call.args);
        }
        return new Batch(router, script, calls, keys, args);
    }

    @Override
    boolean splitAfter(String error) {
        if (!ABOUT_SOME_KEYS.matcher(error).lookingAt()) {
            return false;
        }
        if (complete(List.of())) {
            calls.forEach(ScriptCall::send);
        }
        return true;
    }

    /** Hands each call its share of the outcome, once the batch is done. A batch that was split has no replies. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void deliver() {
        whenComplete((replies, failure) -> {
            if (failure != null) {
                calls.forEach(call -> call.completeExceptionally(failure));
                return;
            }
            for (int call = 0, at = 0; at < replies.size(); call++) {
                Object head = replies.get(at++);
                if (head instanceof Long length) {
                    int end = at + length.intValue();
                    calls.get(call).complete(replies.subList(at, end));
                    at = end;
                } else {
                    calls.get(call).completeExceptionally(RedisErrors.ofReply(Request.text(head), script));
                }
            }
        });
    }
}
