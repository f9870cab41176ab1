package dev.weir.testing;

import io.lettuce.core.cluster.SlotHash;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** The rules of hosted services, for {@link Relay#rewrite}. A refusal becomes a script that returns the error. */
public final class Vendors {
    private Vendors() {}

    public static boolean isScript(List<String> words) {
        return words.get(0).startsWith("EVAL");
    }

    public static List<String> keysOf(List<String> words) {
        return isScript(words) ? words.subList(3, 3 + Integer.parseInt(words.get(2))) : List.of();
    }

    public static List<String> error(String text) {
        return List.of("EVAL", "return {err = ARGV[1]}", "0", text);
    }

    public static UnaryOperator<List<String>> refusing(Predicate<List<String>> commands, String error) {
        return words -> commands.test(words) ? error(error) : words;
    }

    /** Redis Cloud, Redis Enterprise and Azure Managed Redis: shards behind one address, and no {@code CLUSTER}. */
    public static List<String> sharded(List<String> words) {
        if (words.get(0).equals("CLUSTER")) {
            return error("ERR command is not allowed");
        }
        List<String> keys =
                words.get(0).matches("DEL|UNLINK|MGET|EXISTS") ? words.subList(1, words.size()) : keysOf(words);
        return keys.stream().map(SlotHash::getSlot).distinct().count() > 1
                ? error("CROSSSLOT Keys in request don't hash to the same slot")
                : words;
    }

    /** ElastiCache Serverless: a Cluster of one address, whose scripts cannot publish to a channel of another slot. */
    public static UnaryOperator<List<String>> serverless(int port) {
        return words -> {
            if (words.equals(List.of("CLUSTER", "SLOTS"))) {
                return reply("{{0, 16383, {'127.0.0.1', " + port + ", 'id'}}}");
            }
            if (words.equals(List.of("HELLO"))) {
                return reply("{'mode', 'cluster', 'role', 'master'}");
            }
            if (!words.get(0).equals("EVAL")) {
                return sharded(words);
            }
            // The server never gets the script's true text, so each EVALSHA of it is followed by an EVAL.
            List<String> changed = new ArrayList<>(words);
            changed.set(
                    1,
                    words.get(1)
                            .replace(
                                    "redis.pcall('PUBLISH', channel, message)",
                                    "{err = 'ERR Script attempted to access keys that do not hash to the same slot'}"));
            return sharded(changed);
        };
    }

    /** Dragonfly: a replica's role is {@code slave}. */
    public static List<String> slave(List<String> words) {
        return words.equals(List.of("HELLO")) ? reply("{'mode', 'standalone', 'role', 'slave'}") : words;
    }

    private static List<String> reply(String lua) {
        return List.of("EVAL", "return " + lua, "0");
    }
}
