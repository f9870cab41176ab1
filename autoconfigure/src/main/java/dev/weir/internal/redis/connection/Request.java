package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One Redis command, and the future of its reply as plain lists. */
public final class Request extends AsyncCommand<byte[], byte[], List<Object>> {

    /** The keys of a script. Other commands have none here. */
    final List<String> keys;

    private Request(CommandType type, CommandArgs<byte[], byte[]> args, List<String> keys) {
        super(new Command<>(type, new Reply(), args));
        this.keys = keys;
    }

    static Request of(CommandType type, String... words) {
        CommandArgs<byte[], byte[]> args = new CommandArgs<>(ByteArrayCodec.INSTANCE);
        for (String word : words) {
            args.add(Args.of(word));
        }
        return new Request(type, args, List.of());
    }

    /** Takes a command's name, and then its arguments. */
    public static Request of(List<String> words) {
        return of(
                CommandType.valueOf(words.get(0)),
                words.subList(1, words.size()).toArray(String[]::new));
    }

    public static Request script(Script script, boolean inFull, List<String> keys, List<byte[]> values) {
        CommandArgs<byte[], byte[]> args = new CommandArgs<>(ByteArrayCodec.INSTANCE);
        args.add(inFull ? script.body() : script.digest()).add(keys.size());
        for (String key : keys) {
            args.add(Args.of(key));
        }
        for (byte[] value : values) {
            args.add(value);
        }
        return new Request(inFull ? CommandType.EVAL : CommandType.EVALSHA, args, keys);
    }

    /** Writes the command, right after {@code ASKING} if a migrating slot sent it to this server. */
    void sendOn(StatefulConnection<byte[], byte[]> connection, boolean asking) {
        // If another thread's command comes between the two, Redis redirects this one again.
        sendOn(connection, asking ? List.of(of(CommandType.ASKING), this) : List.of(this));
    }

    /** Writes the commands with one flush. */
    @SuppressWarnings("FutureReturnValueIgnored")
    static void sendOn(StatefulConnection<byte[], byte[]> connection, List<Request> requests) {
        // After an exception in its pipeline, Lettuce fails the oldest command and carries on. That command's reply
        // would then go to the next one, so a failure that is no reply from Redis ends the connection.
        for (Request request : requests) {
            request.whenComplete((reply, failure) -> {
                if (failure != null && RedisErrors.reply(failure) == null) {
                    Connector.discard(connection);
                }
            });
        }
        try {
            if (requests.size() == 1) {
                connection.dispatch(requests.get(0));
            } else {
                connection.dispatch(requests);
            }
        } catch (RuntimeException e) {
            requests.forEach(request -> request.completeExceptionally(e));
        }
    }

    /** Returns a field of a reply that alternates names and values, or an empty string. */
    public static String field(List<Object> reply, String name) {
        for (int i = 0; i + 1 < reply.size(); i += 2) {
            if (name.equals(ScriptReply.text(reply.get(i)))) {
                return ScriptReply.text(reply.get(i + 1));
            }
        }
        return "";
    }

    @SuppressWarnings("unchecked")
    public static List<Object> list(Object element) {
        return (List<Object>) element;
    }

    /** Builds nested lists by counting elements, which reads the same on RESP2 and RESP3 and on every Lettuce. */
    private static final class Reply extends CommandOutput<byte[], byte[], List<Object>> {

        private record Level(
                List<Object> elements, int size, @Nullable Level outer) {}

        private Level level;

        Reply() {
            super(ByteArrayCodec.INSTANCE, new ArrayList<>(1));
            level = new Level(output, 1, null);
        }

        @Override
        public void set(@Nullable ByteBuffer bytes) {
            add(bytes == null ? null : codec.decodeValue(bytes));
        }

        @Override
        public void set(long integer) {
            add(integer);
        }

        @Override
        public void multi(int count) {
            if (count < 0) {
                add(null);
                return;
            }
            List<Object> elements = new ArrayList<>(count);
            add(elements);
            if (count > 0) {
                level = new Level(elements, count, level);
            }
        }

        private void add(@Nullable Object element) {
            while (level.elements.size() == level.size && level.outer != null) {
                level = level.outer;
            }
            level.elements.add(element);
        }

        @Override
        public List<Object> get() {
            return output.size() == 1 && output.get(0) instanceof List<?> table ? list(table) : output;
        }
    }
}
