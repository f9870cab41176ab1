package dev.weir.internal.stats;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.internal.config.Names;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Logs this node's changes, and keeps the latest. Operators' changes have a list of their own, and so has each action
 * of code, so that a flood of one kind pushes out no other.
 */
public final class ChangeLog {

    /** The lists by name, each with the most that it holds. */
    public static final Map<String, Integer> LISTS =
            Map.of("endpoint", 100, "override", 20, "block", 20, "reset", 20, "clear", 20);

    /** Past this many of one action on one name, code's changes are only logged, at debug level. */
    private static final int MOST_BY_CODE_PER_MINUTE = 10;

    private static final String ANONYMOUS = "anonymous";
    private static final Log LOG = LogFactory.getLog("dev.weir.changes");
    private static final ThreadLocal<@Nullable String> OPERATOR = new ThreadLocal<>();
    private static final Pattern NOT_THE_APPLICATIONS = Pattern.compile(
            "(dev\\.weir\\.(\\w+\\.)?internal|org\\.springframework|java|jdk|jakarta|reactor|io\\.(netty|lettuce)|kotlinx?)\\..*");

    private final Cache<List<?>, AtomicInteger> madeByCode = Caffeine.newBuilder()
            .maximumSize(10_000)
            .expireAfterWrite(Duration.ofMinutes(1))
            .executor(Runnable::run)
            .build();

    private final List<Change> recent = new ArrayList<>();
    private final Set<Change> unshared = new LinkedHashSet<>();

    /** Runs an operation of the endpoint. What it changes is this operator's doing, and not the code's. */
    public static <T extends @Nullable Object> T asOperator(@Nullable String author, Supplier<T> operation) {
        OPERATOR.set(Objects.toString(author, ANONYMOUS));
        try {
            return operation.get();
        } finally {
            OPERATOR.remove();
        }
    }

    public static String listOf(Change change) {
        Change.Action action = change.what().action();
        return !change.byCode()
                ? "endpoint"
                : Names.kebab(action == Change.Action.REMOVE_OVERRIDE ? Change.Action.OVERRIDE : action);
    }

    public void addByOperator(Change.What what, Change.Outcome outcome) {
        add(new Change(System.currentTimeMillis(), what, false, Objects.toString(OPERATOR.get(), ANONYMOUS), outcome));
    }

    /** Call it on the thread that makes the change. What it returns completes once the change has been logged too. */
    public <T extends @Nullable Object> CompletableFuture<T> addByCode(
            Change.What what, CompletableFuture<T> making, Function<T, Change.Outcome> outcome) {
        if (OPERATOR.get() != null) {
            return making;
        }
        boolean listed = madeByCode
                        .get(List.of(what.action(), what.target(), what.name()), first -> new AtomicInteger())
                        .incrementAndGet()
                <= MOST_BY_CODE_PER_MINUTE;
        if (!listed && !LOG.isDebugEnabled()) {
            return making;
        }
        String author = callingMethod();
        return making.thenApply(result -> {
            Change change = new Change(System.currentTimeMillis(), what, true, author, outcome.apply(result));
            if (listed) {
                add(change);
            } else {
                LOG.debug(change);
            }
            return result;
        });
    }

    private static String callingMethod() {
        return StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> !NOT_THE_APPLICATIONS
                                .matcher(frame.getClassName())
                                .matches())
                        .findFirst())
                .map(frame -> ClassUtils.getShortName(frame.getClassName()) + "." + frame.getMethodName())
                .orElse("the application");
    }

    private void add(Change change) {
        if (change.isRoutine()) {
            LOG.debug(change);
        } else {
            LOG.info(change);
        }
        keep(change);
    }

    private synchronized void keep(Change change) {
        recent.add(change);
        unshared.add(change);
        String list = listOf(change);
        List<Change> alike =
                recent.stream().filter(other -> listOf(other).equals(list)).toList();
        if (alike.size() > Objects.requireNonNull(LISTS.get(list))) {
            recent.remove(alike.get(0));
            unshared.remove(alike.get(0));
        }
    }

    public synchronized List<Change> recent() {
        return List.copyOf(recent);
    }

    /** Returns those that Redis does not have yet. */
    public synchronized List<Change> unshared() {
        return List.copyOf(unshared);
    }

    public synchronized void noteShared(List<Change> changes) {
        changes.forEach(unshared::remove);
    }
}
