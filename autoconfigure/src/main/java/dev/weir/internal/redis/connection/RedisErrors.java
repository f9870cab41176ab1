package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import io.lettuce.core.RedisCommandExecutionException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Tells a mistake from an outage. There are three mistakes, for which a call throws with Redis's own message: a script
 * error, a key of the wrong type, and a missing ACL right. Any other reply is an outage, as each hosted service has its
 * own words for a passing failure.
 */
public final class RedisErrors {
    // Searched for anywhere in the reply, because Redis 6.2 wraps an error that is raised inside a script.
    private static final Pattern OUTAGE = Pattern.compile(
            "\\b(OOM|LOADING|BUSY|READONLY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|MISCONF|NOREPLICAS|REDIRECT) "
                    + "|non local key|cluster is down|being migrated|[Ss]cript killed"
                    + "|(?i:out of memory|quota exceeded|limit exceeded)");
    private static final Pattern OPENS_BREAKER = Pattern.compile("\\b(LOADING|BUSY|READONLY|MASTERDOWN|MISCONF) ");
    private static final Pattern SCRIPT_ERROR =
            Pattern.compile("user_script|Error (running|compiling) script|WRONGTYPE");
    private static final Pattern RIGHTS = Pattern.compile("NOPERM|ACL failure|user executing the script");
    private static final Pattern LOGIN =
            Pattern.compile("NOAUTH|WRONGPASS|invalid password|AUTH .*called without|Client sent AUTH");

    private static final Pattern NO_SUCH_COMMAND =
            Pattern.compile("(?i)(unknown|unsupported) command|not (allowed|supported|available)");

    private RedisErrors() {}

    /** Returns the server's error reply behind a failure, or null if the server said nothing. */
    public static @Nullable String reply(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof RedisCommandExecutionException) {
                return cause.getMessage();
            }
        }
        return null;
    }

    /** Returns the unavailable or rejected exception for a failure of {@code action}, such as a script. */
    public static RuntimeException translate(Throwable failure, Object action) {
        String reply = reply(failure);
        if (reply != null) {
            return SCRIPT_ERROR.matcher(reply).find() || RIGHTS.matcher(reply).find()
                    ? raisedInScript(reply, action)
                    : new RedisUnavailableException(Reason.ERROR_REPLY, reply);
        }
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        return cause instanceof RedisUnavailableException outage
                ? outage
                : new RedisUnavailableException(Objects.requireNonNullElse(
                        cause.getMessage(), cause.getClass().getSimpleName()));
    }

    /** An error inside a script is a mistake, unless it tells of the server's state. */
    public static RuntimeException raisedInScript(String reply, Object script) {
        return OUTAGE.matcher(reply).find()
                ? new RedisUnavailableException(Reason.ERROR_REPLY, reply)
                : new RedisRejectedException(refused(script, reply));
    }

    /**
     * Explains a failure to connect or to find the primaries. That is always an outage, but the settings may be its
     * cause.
     */
    public static RedisUnavailableException ofSetup(Throwable failure, String action) {
        String reply = reply(failure);
        boolean knownSetting = reply != null && !advice(reply).isEmpty();
        return !knownSetting && translate(failure, action) instanceof RedisUnavailableException outage
                ? outage
                : new RedisUnavailableException(Reason.SETTINGS, refused(action, String.valueOf(reply)));
    }

    /** Whether this user may not send the command, or the server lacks it, so that another try is useless. */
    public static boolean isPermanent(String reply) {
        return RIGHTS.matcher(reply).find() || NO_SUCH_COMMAND.matcher(reply).find();
    }

    public static boolean isCrossSlot(String reply) {
        return reply.contains("CROSSSLOT");
    }

    /** A new connection logs in again, and looks up a host name that may have a new primary. */
    static boolean needsNewConnection(RedisUnavailableException outage) {
        String reply = String.valueOf(outage.getMessage());
        return outage.reason() == Reason.ERROR_REPLY
                && (reply.contains("READONLY ") || reply.contains("NOAUTH") || reply.startsWith("MOVED "));
    }

    /** Whether the server may go on answering PING in this outage, so that no breaker will log it. */
    public static boolean leavesBreakerClosed(RedisUnavailableException outage) {
        return outage.reason() == Reason.OVERLOAD
                || (outage.reason() == Reason.ERROR_REPLY
                        && !OPENS_BREAKER
                                .matcher(String.valueOf(outage.getMessage()))
                                .find());
    }

    private static String refused(Object action, String reply) {
        return "Redis refused " + action + ": " + reply + advice(reply);
    }

    private static String advice(String reply) {
        if (RIGHTS.matcher(reply).find() || LOGIN.matcher(reply).find()) {
            return " (check spring.data.redis.username and password, and that user's ACL rights)";
        }
        if (reply.contains("cluster support disabled")
                || reply.matches("(?i).*unknown command .?(cluster|sentinel).*")) {
            return " (this server is no Cluster or Sentinel: name it in spring.data.redis.host and port)";
        }
        return reply.contains("DB index") || reply.contains("SELECT") ? " (check spring.data.redis.database)" : "";
    }
}
