package dev.weir.limit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Limits how often a bean's method is called. All nodes that share the Redis count together.
 *
 * <pre>{@code
 * @RateLimited(rate = "100/1m", key = "caller.ip")
 * @GetMapping("/search")
 * List<Hit> search(String q)
 * }</pre>
 *
 * <p>A call takes a permit from the budget of its {@link #key()}. If that is spent, the method does not run, and Weir
 * throws {@link RateLimitExceededException}, which is a 429 over HTTP. {@link RateLimiters} lists what you can rely on.
 *
 * <p>{@code weir.limits.<name>.*} overrides each attribute, and {@code weir.defaults.limit.*} fills in unset ones.
 * Strings take {@code ${placeholders}}. A mistake stops start-up.
 *
 * <h2>Where it goes</h2>
 *
 * <p>It works on a method, an interface's method, a class, and an annotation of your own. Like every Spring proxy, it
 * does not see a call on {@code this}. A limit on a class adds to those on its methods, and leaves out injection,
 * lifecycle and exception-handler methods. Without a name it gives each method its own budget, which overloads share.
 *
 * <h2>Several limits</h2>
 *
 * <p>A call is charged to all the limits of its method or to none, in one round trip. {@link Decision#name()} says
 * which refused. On a sharded Redis, limits with different keys are charged in turn, and refunded if a later one
 * refuses. Another call that arrives in between may be refused too early.
 *
 * <p>Limits on different methods are charged separately. A request's path rules are refunded if its handler is refused
 * and has no fallback. They are not if a bean that the handler calls is refused, as the handler may have done its work
 * by then.
 *
 * <h2>Expressions</h2>
 *
 * <p>They are SpEL over {@code #parameter}, {@code #p0}, {@code @bean} and, within a request or a message,
 * {@code caller}: {@code ip}, {@code address}, {@code in('10.0.0.0/8')}, {@code method}, {@code path},
 * {@code pathVariable('id')}, {@code header('X-Api-Key')}, {@code param('token')}, {@code name}, {@code claim('org')}
 * and {@code hasRole('ADMIN')}. An expression may give a {@code Mono} or a future, which has 10 s to answer. One that
 * calls a bean may block, as Weir moves it off an event loop.
 *
 * <h2>Return types</h2>
 *
 * <p>The declared type decides, so a future that is returned as {@code Object} is a plain value. A method that returns
 * a {@code CompletableFuture} or a reactive type never blocks, and a refusal arrives as its failure. A reactive type is
 * charged for each subscription. A plain method throws if it is called on an event loop.
 *
 * <table>
 * <caption>When a call ends, for {@link #concurrent()} and {@link #finalCost()}</caption>
 *   <tr><th>The method returns<th>The call ends when
 *   <tr><td>a plain value<td>it returns or throws
 *   <tr><td>{@code CompletableFuture}, {@code CompletionStage}, {@code Mono}, or another single value that Spring's
 *       {@code ReactiveAdapterRegistry} knows<td>that completes, fails or is cancelled
 *   <tr><td>{@code Flux}, {@code Flow}, or another stream that the registry knows<td>the stream ends. {@code #result}
 *       is its last element. A {@code Flow} needs {@code kotlinx-coroutines-reactor}, or start-up stops
 *   <tr><td>a plain {@code Future}, with {@code @Async}<td>the future is done
 *   <tr><td>a response that is written later: an {@code SseEmitter}, a {@code DeferredResult}, a {@code Mono} inside a
 *       {@code ResponseEntity}, a gRPC response, or any asynchronous type from a request handler<td>the response ends.
 *       Outside a request, when the method returns
 *   <tr><td>any other asynchronous type, such as a {@code Callable}, a {@code Future} without {@code @Async}, or a
 *       subtype of those above<td>Weir cannot see that. A rate works, but either of those attributes stops start-up
 * </table>
 *
 * <h2>Message listeners</h2>
 *
 * <p>A listener with no {@link #maxWait()} and no fallback waits as long as it takes, so that no message is lost. It
 * also waits under a block, a rate of {@code 0/s}, and {@link OnRedisFailure#DENY} in an outage. Only a cost that can
 * never fit is refused. Listeners are methods with {@code @KafkaListener}, {@code @RabbitListener},
 * {@code @JmsListener}, {@code @KafkaHandler} and the like, and a {@code MessageListener}'s {@code onMessage}. With
 * Kafka, keep {@code max.poll.records} low enough that one poll's records get their turns within
 * {@code max.poll.interval.ms}.
 *
 * <p>An {@link #outbound()} method waits in the same way when a listener calls it on its own thread. Any other limit
 * that a listener calls may be there to drop calls, so it waits only with a {@code maxWait}. Catch its refusal: Spring
 * Kafka's default error handler tries a failed record ten times with no pause, then logs it and commits it.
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
     * The name in properties, headers and meters. The default is the class and the method, as in
     * {@code product-service-find}.
     *
     * <p>Methods that give one name share its budgets, and its rate needs stating only once. Each keeps its own
     * expressions, {@link #maxWait()} and fallback.
     */
    @AliasFor("value")
    String name() default "";

    /**
     * Permits per period: {@code 100/1m}, {@code 5/10s}, {@code 0.5/s}, {@code 100 per minute}, {@code 1000/day},
     * {@code 10000/month} or {@code unlimited}. {@code 0/s} refuses every call. {@link Limit#of(String)} has the
     * bounds.
     */
    String rate() default "";

    /** A bucket's size, which is the largest burst. The default is the rate's count. See {@link Limit#withCapacity}. */
    String capacity() default "";

    /** How to count. The default is a token bucket, or a fixed window for a day or more with no {@link #capacity()}. */
    Algorithm[] algorithm() default {};

    /**
     * The most calls that may be in progress for a key on all nodes: up to 10,000, or {@code unlimited}. It works alone
     * or beside a {@link #rate()}, and then a call is charged to both or to neither. Each call takes one permit of it,
     * whatever its {@link #cost()}.
     *
     * <ul>
     *   <li>A call holds its permit until it {@link RateLimited ends}. A request handler, and a request under a path
     *       rule, hold it until the response has ended too. On Reactor Netty, a WebSocket counts until it closes.
     *   <li>A response's permit is released just after its last byte, so a quick client's next request can come first.
     *       Give a tight limit a short {@link #maxWait()}.
     *   <li>A servlet container notices that a client has left only when it writes. Give an {@code SseEmitter} a
     *       timeout or heartbeats, or an idle one keeps its permit.
     *   <li>A node renews its permits every 0.7 s, and they lapse after 10 s without that. So a dead node's permits are
     *       free within 10 s, and a node that is paused or cut off keeps them for 9 s. Past 14,000 permits it renews
     *       20,000 a second, and so keeps them for 7.5 s at least.
     *   <li>A node holds 50,000 permits at most. Past that it refuses, and the decision is {@link Decision#degraded()
     *       degraded}.
     * </ul>
     */
    String concurrent() default "";

    /**
     * An expression that tells budgets apart, such as {@code caller.ip} or {@code #user.id}. With no key all calls
     * share one budget, as do all calls whose key is null.
     *
     * <p>A key that may be a credential is stored and shown only as a hash. It counts as one if "key", "token",
     * "secret", "password", "authorization" or "cookie" is in the expression, in the name of a parameter that it reads,
     * or in the name of a field at any depth of its declared type. "keyword" does not count, nor does a field or
     * parameter that is simply called {@code key}, except on a request handler.
     *
     * <p>Give the secret itself to {@link RateLimiter} or the endpoint to find its budget. For any other name, set
     * {@code weir.hash-keys}.
     */
    String key() default "";

    /**
     * An expression for the permits that a call takes, such as {@code #items.size()}. The default is 1. A fraction
     * rounds up. If it is negative or no number, the call throws.
     */
    String cost() default "";

    /** An expression that says whether this limit applies to a call. By default it always does. */
    String condition() default "";

    /**
     * An expression that gives a {@link Limit}, or the name of a tier under {@code weir.limits.<name>.tiers}, as a
     * string or an enum in any letter case.
     *
     * <ul>
     *   <li>Null or an unknown name gets {@link #rate()}. The first unknown name is logged.
     *   <li>A tier takes from the limit what it leaves unset of rate, {@code concurrent}, algorithm and zone.
     *   <li>Calls on an {@code unlimited} tier are not counted.
     *   <li>A change applies from the next call, and what the key has used still counts.
     * </ul>
     */
    String tier() default "";

    /**
     * How long a call may wait for its permits, such as {@code 3s}. One that would wait longer is refused at once. By
     * default only a {@link RateLimited message listener} waits.
     *
     * <ul>
     *   <li>A bucket gives each call its turn in order, and charges it straight away. A token bucket lets a burst
     *       through and spaces the rest. A leaky bucket spaces every call, and queues up to {@link #capacity()}
     *       permits.
     *   <li>A window has no queue. The call sleeps until there should be room and asks again, so it can still lose to
     *       another. A call that waits for a block to end does the same. Under {@link #concurrent()} it asks every 5 to
     *       100 ms.
     *   <li>With several limits, the call waits for the slowest, and the others are charged when its turn comes. If one
     *       of them has no room by then, the turn is refunded, and the call waits again or is refused.
     *   <li>A call is refused at once if the calls ahead of it on its node would use up one of its other limits.
     *   <li>On each node, 10,000 calls may wait for one limit. Further calls pass only if they need no wait.
     *   <li>An interrupt ends the wait with a {@code CancellationException}, and cancelling a future ends it too. A
     *       turn that was given stays charged.
     * </ul>
     */
    String maxWait() default "";

    /**
     * An expression over {@code #result} and {@code #error} that replaces the {@link #cost()} when the call
     * {@link RateLimited ends}. {@code #error == null ? 0 : 1} counts only failures, and {@code #result.tokens} meters
     * usage.
     *
     * <ul>
     *   <li>An excess is debt, and the key is refused until that has drained or its window has ended. Debt stops
     *       growing at 10^12 permits, or at 10,000 in a sliding log.
     *   <li>A lower cost is refunded, once. A window refunds only while the window that was charged still counts. A
     *       bucket refunds only what it has not refilled already, and nothing if its rate has changed.
     *   <li>While calls are waiting, most refunds are lost, as a refund cannot move the turns that they have. A token
     *       bucket then refunds only what will not have refilled by the last turn, and a leaky bucket only its last
     *       call. With {@link #maxWait()}, keep {@code cost} close to the final cost.
     *   <li>If the expression fails, the first cost stands. {@code #result.tokens} fails when the method throws. To
     *       refund such calls, write {@code #error == null ? #result.tokens : 0}.
     *   <li>A stream's {@code #result} is its last element, however it ended, and a gRPC call's is its last message.
     *   <li>A hang-up or a cancellation is no {@code #error}, and never makes a call free: if the cost is then 0, the
     *       first cost stands.
     * </ul>
     */
    String finalCost() default "";

    /**
     * An expression over {@code #item}, for use in place of {@link #finalCost()}. A stream is charged its
     * {@link #cost()} at its start. When it ends, also by an error or a hang-up, the sum over its elements replaces
     * that.
     *
     * <p>The elements are those of a {@code Flux} or another stream, the messages of a gRPC response, or the objects
     * that an {@code SseEmitter} sends. Null counts as 0. So does an element that the expression cannot read, such as a
     * final {@code [DONE]}, but if the sum is then 0 the first cost stands.
     */
    String itemCost() default "";

    /**
     * Whether this limit guards someone else's API. The default is false. A refusal is then not your caller's fault: it
     * is a 503, and no reply carries this limit's headers.
     *
     * <ul>
     *   <li>With no {@link #algorithm()} or {@link #capacity()}, no period holds more calls than the rate. That is so
     *       for any window, so {@code 1000/day} does not start afresh at midnight. Waiting calls have no order.
     *   <li>Calls do not all take equally long to reach the vendor. So a permit comes back a fifth of the period late,
     *       or a second if that is less: at {@code 10/s}, ten calls leave every 1.2 s. Under steady load it can be a
     *       64th of the period later still.
     *   <li>To space calls evenly and keep their order, set a capacity of 1, or use {@link Algorithm#LEAKY_BUCKET} with
     *       a capacity for its queue. At {@code 10/s}, one then leaves every 120 ms.
     *   <li>With any other algorithm or capacity, the limit counts in just that way, with no headroom.
     *   <li>It obeys the vendor. A 429 or 503 with {@code Retry-After}, or a {@code RateLimit} header with no permits
     *       left, blocks the call's key on all nodes for that long, up to 10 minutes. A header that makes no sense is
     *       ignored. Weir reads them from a {@code RestClientResponseException} or {@code WebClientResponseException}
     *       that the method throws, wrapped or not.
     *   <li>In an outage each node takes {@link OnRedisFailure#LOCAL its share}.
     * </ul>
     */
    boolean[] outbound() default {};

    /**
     * A method of the same bean to call on a refusal, in place of throwing. It has this method's return type and
     * parameters, and may take a {@link Decision} after them. Weir calls it on {@code this}, so its own annotations do
     * nothing. With several limits, a fallback runs only if every limit that refused has one.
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
