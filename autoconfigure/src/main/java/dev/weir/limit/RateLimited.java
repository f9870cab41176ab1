package dev.weir.limit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Limits how often a bean's method is called, across every node that shares the Redis.
 *
 * <pre>{@code
 * @RateLimited(rate = "100/1m", key = "caller.ip")
 * @GetMapping("/search")
 * List<Hit> search(String q)
 * }</pre>
 *
 * <p>A refused call throws {@link RateLimitExceededException}, which is a 429 over HTTP. A method that returns a
 * {@code CompletableFuture} or a reactive type fails with it instead, and never blocks. Like every Spring
 * proxy, this does not see a call on {@code this}.
 *
 * <p>It goes on a method, an interface's method, a class, or an annotation of your own. With several, on the method or
 * its class, a call is charged to all or to none. An unnamed limit on a class gives each method its own budget.
 *
 * <p>{@code weir.limits.<name>.*} overrides each attribute, and {@code weir.defaults.limit.*} fills in unset ones.
 * Strings take {@code ${placeholders}}. Expressions are SpEL over {@code #parameter}, {@code #p0}, {@code @bean} and,
 * within a request or a message, {@code caller}: {@code ip}, {@code address}, {@code in('10.0.0.0/8')}, {@code method},
 * {@code path}, {@code pathVariable('id')}, {@code header('X-Api-Key')}, {@code param('token')}, {@code name},
 * {@code claim('org')} and {@code hasRole('ADMIN')}. An expression may give a {@code Mono} or a
 * future, which has 10 s to answer. A mistake stops start-up.
 */
@Documented
@Target({ElementType.METHOD, ElementType.TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Repeatable(RateLimited.List.class)
public @interface RateLimited {

    /** The same as {@link #name()}. */
    @AliasFor("name")
    String value() default "";

    /**
     * The name in properties, headers and meters. Methods that give one name share its budgets, and its rate needs
     * stating only once. The default is the class and the method, as in {@code product-service-find}.
     */
    @AliasFor("value")
    String name() default "";

    /**
     * Permits per period: {@code 100/1m}, {@code 5/10s}, {@code 0.5/s}, {@code 100 per minute}, {@code 1000/day},
     * {@code 10000/month} or {@code unlimited}. {@code 0/s} refuses every call.
     */
    String rate() default "";

    /** A bucket's size, which is the largest burst. The default is the rate's count. */
    String capacity() default "";

    /** How to count. The default is a token bucket, or a fixed window for a period of a day or more. */
    Algorithm[] algorithm() default {};

    /**
     * The most calls that may be in progress for a key on all nodes, alone or beside a {@link #rate()}. A call counts until
     * it, its future or its stream ends, and a request handler's call until its HTTP response ends. If a node dies, its
     * calls stop counting within 10 s.
     */
    String concurrent() default "";

    /**
     * An expression that tells budgets apart, such as {@code caller.ip} or {@code #user.id}. With no key all callers
     * share one budget, as do all calls whose key is null. If the expression, a parameter that it reads or a field of
     * its declared type has a name with "key", "token", "secret", "password", "authorization" or "cookie" in it, the limit's
     * keys are stored and shown only as hashes.
     */
    String key() default "";

    /** An expression for the permits that a call takes, such as {@code #items.size()}. The default is 1. */
    String cost() default "";

    /** An expression that says whether this limit applies to a call. By default it always does. */
    String condition() default "";

    /**
     * An expression that gives a {@link Limit}, or the name of a tier under {@code weir.limits.<name>.tiers}. Null or
     * an unknown name gets {@link #rate()}. A change applies on the next call, and keeps what was used.
     */
    String tier() default "";

    /**
     * How long a call may wait for its permits, such as {@code 3s}. One that would wait longer is refused at once. By
     * default no call waits, except that a message listener with no fallback waits as long as it takes, as does an
     * {@link #outbound()} method that a listener calls. With {@link Algorithm#LEAKY_BUCKET}, waiting calls leave evenly spaced.
     */
    String maxWait() default "";

    /**
     * An expression over {@code #result} and {@code #error}, evaluated after the call, that replaces the cost.
     * {@code #error == null ? 0 : 1} counts only failures, and {@code #result.tokens} meters usage. An excess becomes
     * debt. If the expression fails, the first cost stands.
     *
     * <p>It is evaluated when the call really ends: for an {@code SseEmitter} or a gRPC call, when the response does. A
     * stream's {@code #result} is its last element, however it ended, and a gRPC call's is its last message. After a hang-up or a cancellation {@code #error} is
     * null, and a result of 0 leaves the first cost, so that leaving early never makes a call free.
     */
    String finalCost() default "";

    /**
     * An expression over {@code #item} whose sum replaces the cost, in the place of a {@link #finalCost()}. It is evaluated
     * for each element of a {@code Flux} or another stream, each message of a gRPC response, and each object that an
     * {@code SseEmitter} sends. Null counts as 0, and so does an element for which it fails. If that leaves a sum of 0, the first cost stands.
     */
    String itemCost() default "";

    /**
     * Whether this limit guards someone else's API. Then it is not the HTTP caller's fault: a refusal is a 503, and no
     * reply carries this limit's headers. With no {@link #algorithm()} or {@link #capacity()}, no period holds more calls
     * than the rate. While Redis is unavailable, each node takes its share. If the method fails with Spring's exception for
     * a 429 or 503 that has a {@code Retry-After}, all nodes pause for that long, up to 10 minutes. The default is false.
     */
    boolean[] outbound() default {};

    /**
     * A method of the same bean to call on a refusal, in place of throwing. It has this method's return type and
     * parameters, and may take a {@link Decision} after them.
     */
    String fallbackMethod() default "";

    /** What to do while Redis cannot be reached. The default is {@link OnRedisFailure#LOCAL}. */
    OnRedisFailure[] onRedisFailure() default {};

    /** Holds repeated {@link RateLimited} annotations. The compiler writes it for you. */
    @Documented
    @Target({ElementType.METHOD, ElementType.TYPE})
    @Retention(RetentionPolicy.RUNTIME)
    @interface List {
        /** The limits. */
        RateLimited[] value();
    }
}
