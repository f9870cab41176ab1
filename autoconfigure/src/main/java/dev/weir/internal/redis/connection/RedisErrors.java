package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.internal.redis.RedisUnavailableException;
import io.lettuce.core.RedisCommandExecutionException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Tells an outage from a refusal. */
public final class RedisErrors {

    // Searched for anywhere in the reply, because Redis 6.2 wraps an error that is raised inside a script.
    private static final Pattern OUTAGE = Pattern.compile(
            "\\b(OOM|LOADING|BUSY|READONLY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|MISCONF|NOREPLICAS|REDIRECT) "
                    + "|max number of clients|non local key|cluster is down|being migrated|[Ss]cript killed");

    private static final Pattern SERVER_STILL_ANSWERS = Pattern.compile("\\b(OOM|CLUSTERDOWN|NOREPLICAS) ");

    private static final Pattern RIGHTS =
            Pattern.compile("NOPERM|NOAUTH|WRONGPASS|ACL failure|user executing the script|AUTH .*called without");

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

    /** Returns the unavailable or rejected exception for a failure of {@code action}, such as "a connection". */
    public static RuntimeException translate(Throwable failure, Object action) {
        String reply = reply(failure);
        if (reply != null) {
            return ofReply(reply, action);
        }
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        if (cause instanceof RedisUnavailableException || cause instanceof RedisRejectedException) {
            return (RuntimeException) cause;
        }
        return new RedisUnavailableException(
                Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName()));
    }

    public static RuntimeException ofReply(String reply, Object action) {
        if (OUTAGE.matcher(reply).find()) {
            return new RedisUnavailableException(reply);
        }
        return new RedisRejectedException("Redis refused " + action + ": " + reply + advice(reply));
    }

    /** Whether the server goes on answering PING in this outage, so that no breaker will log it. */
    public static boolean leavesBreakerClosed(RedisUnavailableException outage) {
        return SERVER_STILL_ANSWERS.matcher(String.valueOf(outage.getMessage())).find();
    }

    private static String advice(String reply) {
        if (RIGHTS.matcher(reply).find()) {
            return " (check spring.data.redis.username and password, and that user's ACL rights)";
        }
        if (reply.contains("cluster support disabled")) {
            return " (this server is no Cluster: name it in spring.data.redis.host and port)";
        }
        return reply.contains("DB index") || reply.contains("SELECT") ? " (check spring.data.redis.database)" : "";
    }
}
