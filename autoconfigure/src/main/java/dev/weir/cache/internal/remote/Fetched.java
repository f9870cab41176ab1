package dev.weir.cache.internal.remote;

import dev.weir.internal.redis.ScriptReply;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A reply of {@code read.lua}.
 *
 * @param versions null if any is missing
 * @param string the entry's, with {@link Status#FOUND}
 * @param isRejectedThere whether the body that the caller had rejected is still there
 * @param token that of the fence or, with {@link Status#BUSY}, of the other load's lease
 * @param changedMicros the time of the latest mark that is not the writer's own, or 0
 * @param latestMicros that of the latest mark of all
 */
@SuppressWarnings("ArrayRecordComponent")
record Fetched(
        Status status,
        @Nullable Versions versions,
        long nowMicros,
        byte @Nullable [] string,
        boolean isRejectedThere,
        String token,
        long changedMicros,
        long latestMicros) {

    /** In the order of their numbers. */
    enum Status {
        FOUND,
        LEASED,
        FENCED,
        BUSY
    }

    private static final Status[] STATUSES = Status.values();

    static Fetched of(List<Object> table) {
        ScriptReply reply = new ScriptReply(table);
        Status status = STATUSES[(int) reply.number()];
        byte[] versions = reply.bytes();
        return new Fetched(
                status,
                versions == null ? null : new Versions(versions),
                reply.number(),
                reply.bytes(),
                table.size() > 3 && table.get(3) instanceof Long,
                ScriptReply.text(reply.bytes()),
                reply.number(),
                reply.number());
    }

    /** Takes the replies to a {@code GET} of the entry, and then to an {@code HMGET} of each version and the epoch. */
    static Fetched ofPlain(List<List<Object>> replies, long nowMicros) {
        ByteBuffer joined = ByteBuffer.allocate(Versions.TOKEN_LENGTH * replies.size());
        byte[] epoch = replies.get(1).get(1) instanceof byte[] stored && stored.length >= Versions.TOKEN_LENGTH
                ? stored
                : Versions.FIRST_EPOCH;
        joined.put(epoch, 0, Versions.TOKEN_LENGTH);
        for (List<Object> fields : replies.subList(1, replies.size())) {
            if (fields.get(0) instanceof byte[] version && version.length == Versions.TOKEN_LENGTH) {
                joined.put(version);
            }
        }
        return new Fetched(
                Status.FOUND,
                joined.hasRemaining() ? null : new Versions(joined.array()),
                nowMicros,
                new ScriptReply(replies.get(0)).bytes(),
                false,
                "",
                0,
                0);
    }
}
