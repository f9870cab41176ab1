package dev.weir.actuate.internal;

import dev.weir.internal.redis.RedisRejectedException;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/**
 * The routes of the {@code weir} endpoint. Its method and parameter names are promised: JMX and query strings use them.
 * Over JMX, each public method is an operation. It takes the path segments and then the parameters, and returns {@code
 * status} and {@code body}.
 *
 * <p>The actuator tells routes apart by their number of segments alone, so each operation looks at its first. Keys and
 * tags are never segments, as servers refuse or rewrite slashes, dots and semicolons there. Operations block, and on
 * WebFlux the actuator moves such operations off the event loop.
 *
 * <h2>Typed keys</h2>
 *
 * <p>An operator types a key or a scope as it shows in Redis, such as {@code 42}, {@code [ann,7]}, {@code Point(1,2)}
 * or {@code Color!RED}, or as text in double quotes. A tag is always plain text. The reply has the {@code key} that
 * Weir looked for. Typing a secret finds its hash, and so does {@code #} with the hash's 43 characters.
 *
 * <ul>
 *   <li>Text needs its quotes only if it reads as another kind of key, or has one of {@code %'!,()<>[]}. Redis and the
 *       replies show text that looks like a number in single quotes, as {@code '42'}.
 *   <li>A header's value is always text, and most claims are. So an unquoted number or UUID stands for both itself and
 *       the text. A change applies to both, and a limit's peek shows the text's budget under {@code asText}.
 *   <li>An enum constant or a date needs no type. Nor does each value in a list or record need its type or its quotes,
 *       as in {@code [7,RED]}, as long as that makes no more than 32 keys. A change applies to all of them, and a
 *       limit's peek lists their budgets under {@code otherKeys}.
 *   <li>For a cache, any unquoted key or scope also stands for the text as a whole.
 * </ul>
 *
 * @param features null if Weir is off, which is then all that the endpoint says
 */
@Endpoint(id = "weir", defaultAccess = Access.READ_ONLY)
public record WeirEndpoint(String keyPrefix, @Nullable Features features) {

    public static final EndpointId ID = EndpointId.of("weir");

    private static final String LIMITS = "limits";
    private static final String CACHES = "caches";
    private static final Pattern ESCAPE = Pattern.compile("~(25|2f|3b|5c|7e)");

    public record Features(LimitOperations limits, CacheOperations caches, MemoryReport memory, NodeViews nodes) {}

    /** {@code GET /} */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> overview() {
        return reply(
                200,
                new Json()
                        .put("enabled", features != null)
                        .put("keyPrefix", keyPrefix)
                        .put(LIMITS, features == null ? new Json() : features.limits.describeAll())
                        .put(CACHES, features == null ? new Json() : features.caches.describeAll())
                        .put("allNodes", features == null ? null : features.nodes.overview()));
    }

    /** {@code GET /memory} and {@code GET /changes} */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> report(
            @Selector String kind, @Nullable Integer top, @Nullable Integer seconds) {
        return attempt(() -> switch (kind) {
            case "memory" -> enabled().memory.take(top, seconds);
            case "changes" -> enabled().nodes.changes();
            default -> throw noRoute();
        });
    }

    /** {@code GET /limits/{name}} and {@code GET /caches/{name}} */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> inspect(
            @Selector String kind,
            @Selector String name,
            @Nullable String key,
            @Nullable String rate,
            @Nullable Long capacity,
            @Nullable String algorithm,
            @Nullable String zone,
            @Nullable String scope) {
        StatedLimits typed = new StatedLimits(rate, capacity, algorithm, zone);
        return attempt(() -> switch (kind) {
            case LIMITS -> enabled().limits.peek(name, key, typed);
            case CACHES -> enabled().caches.describe(unescape(name), key, scope);
            default -> throw noRoute();
        });
    }

    /** {@code DELETE /limits/{name}}, {@code DELETE /caches/{name}} and {@code DELETE /tables/{name}} */
    @DeleteOperation
    public WebEndpointResponse<Map<String, Object>> remove(
            @Selector String kind,
            @Selector String name,
            @Nullable String key,
            @Nullable Boolean all,
            @Nullable String scope,
            @Nullable String rate,
            @Nullable Long capacity,
            @Nullable String algorithm,
            @Nullable String zone) {
        return attempt(() -> switch (kind) {
            case LIMITS -> {
                if (all != null || scope != null) {
                    throw new IllegalArgumentException("A limit is reset one key at a time, with no all or scope");
                }
                yield enabled().limits.reset(name, key, new StatedLimits(rate, capacity, algorithm, zone));
            }
            case CACHES -> enabled().caches.invalidate(unescape(name), key, Boolean.TRUE.equals(all), scope);
            case "tables" -> {
                if (key != null || scope != null) {
                    throw new IllegalArgumentException("A table is invalidated in every scope, with no key or scope");
                }
                yield enabled().caches.invalidateTable(unescape(name));
            }
            default -> throw noRoute();
        });
    }

    /** {@code POST /limits/{name}/override} and {@code POST /limits/{name}/block} */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> change(
            @Selector String kind,
            @Selector String name,
            @Selector String what,
            @Nullable String key,
            @Nullable Boolean all,
            @Nullable Boolean shared,
            @Nullable String rate,
            @Nullable Long capacity,
            @Nullable String algorithm,
            @Nullable String zone,
            @Nullable String concurrent,
            @Nullable String ttl,
            @Nullable String duration) {
        StatedLimits typed = new StatedLimits(rate, capacity, algorithm, zone);
        return attempt(() -> switch (kind + "/" + what) {
            case LIMITS + "/override" ->
                enabled().limits.override(name, key, Boolean.TRUE.equals(all), typed.parseWith(concurrent), ttl);
            case LIMITS + "/block" -> {
                if (all != null) {
                    throw new IllegalArgumentException(
                            "A block is for one key. To refuse all calls, override the rate with 0/s");
                }
                yield enabled().limits.block(name, key, Boolean.TRUE.equals(shared), typed, duration);
            }
            default -> throw noRoute();
        });
    }

    /** {@code DELETE /limits/{name}/override} */
    @DeleteOperation
    public WebEndpointResponse<Map<String, Object>> removeOverride(
            @Selector String kind,
            @Selector String name,
            @Selector String what,
            @Nullable String key,
            @Nullable Boolean all) {
        return attempt(() -> switch (kind + "/" + what) {
            case LIMITS + "/override" -> enabled().limits.removeOverride(name, key, Boolean.TRUE.equals(all));
            default -> throw noRoute();
        });
    }

    /** {@code DELETE /caches} */
    @DeleteOperation
    public WebEndpointResponse<Map<String, Object>> removeTagged(
            @Selector String kind, @Nullable String tag, @Nullable String scope) {
        return attempt(() -> switch (kind) {
            case CACHES -> enabled().caches.invalidateTag(tag, scope);
            default -> throw noRoute();
        });
    }

    /**
     * The name of a Spring cache or a table may have a character that servers refuse in a path, so {@code ~2f} is a
     * slash.
     */
    private static String unescape(String name) {
        return ESCAPE.matcher(name)
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 16))));
    }

    private Features enabled() {
        if (features == null) {
            throw EndpointException.notFound("weir.enabled is false, so there are no limits or caches");
        }
        return features;
    }

    private static EndpointException noRoute() {
        return EndpointException.notFound(
                "GET takes limits/{name}, caches/{name}, changes or memory."
                        + " POST takes limits/{name}/override or limits/{name}/block."
                        + " DELETE takes limits/{name}, which also lifts a block, limits/{name}/override, caches/{name}, caches?tag= or tables/{name}");
    }

    /** Boot's error page hides messages by default, and an operator needs the cause. */
    private static WebEndpointResponse<Map<String, Object>> attempt(Supplier<Json> operation) {
        try {
            Json body = operation.get();
            // An invalidation that Redis missed waits in this node's backlog, so it is accepted but not done.
            return reply(body.get("pendingInvalidations") instanceof Integer pending && pending > 0 ? 202 : 200, body);
        } catch (EndpointException ex) {
            return error(ex.status, ex);
        } catch (IllegalArgumentException ex) {
            return error(400, ex);
        } catch (RedisRejectedException ex) {
            return error(502, ex);
        }
    }

    private static WebEndpointResponse<Map<String, Object>> error(int status, RuntimeException cause) {
        return reply(status, new Json().put("error", cause.getMessage()));
    }

    private static WebEndpointResponse<Map<String, Object>> reply(int status, Json body) {
        return new WebEndpointResponse<>(OperationResponseBody.of(body.toMap()), status);
    }
}
