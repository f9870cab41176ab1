package dev.weir.internal.stats;

import dev.weir.internal.config.Names;
import java.util.regex.Pattern;

/**
 * One change that was made at run time. Its text is short, and has no tab or other control character.
 *
 * @param author the operator's name or, by code, the class and method
 */
public record Change(long timeMillis, What what, boolean byCode, String author, Outcome outcome) {

    private static final int MAX_TEXT = 300;
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");

    public enum Action {
        OVERRIDE,
        REMOVE_OVERRIDE,
        BLOCK,
        RESET,
        INVALIDATE,
        CLEAR
    }

    public enum Target {
        LIMIT,
        CACHE,
        TAG,
        TABLE
    }

    public enum Outcome {
        DONE,
        /** The invalidation waited for Redis to return. */
        PENDING,
        /** Redis did not answer, and may have made the change. */
        UNKNOWN;

        public static Outcome of(boolean reachedRedis) {
            return reachedRedis ? DONE : UNKNOWN;
        }
    }

    /**
     * What was done, and to what.
     *
     * @param name {@link #ALL} for all limits or caches
     * @param key as Redis has it, and never a secret; {@link #ALL} for all keys, and empty for the calls that have none
     */
    public record What(Action action, Target target, String name, String key, String detail) {
        public static final String ALL = "*";
    }

    public Change {
        what = new What(what.action, what.target, printable(what.name), printable(what.key), printable(what.detail));
        author = printable(author);
    }

    /** Whether code makes such changes in its ordinary work, as it resets a limit after a login. */
    boolean isRoutine() {
        return byCode && (what.action == Action.RESET || what.action == Action.CLEAR);
    }

    private static String printable(String text) {
        return UNPRINTABLE
                .matcher(text.substring(0, Math.min(text.length(), MAX_TEXT)))
                .replaceAll("?");
    }

    @Override
    public String toString() {
        return "%s: %s '%s'%s%s, by %s%s"
                .formatted(
                        Names.kebab(what.action),
                        Names.kebab(what.target),
                        what.name,
                        what.key.equals(What.ALL)
                                ? ""
                                : what.key.isEmpty() ? ", calls with no key" : ", key " + what.key,
                        what.detail.isEmpty() ? "" : ", " + what.detail,
                        author,
                        outcome == Outcome.DONE ? "" : " (outcome " + Names.kebab(outcome) + ")");
    }
}
