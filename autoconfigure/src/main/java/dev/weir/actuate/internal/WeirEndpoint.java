package dev.weir.actuate.internal;

import dev.weir.internal.redis.RedisRejectedException;
import java.util.Map;
import java.util.Objects;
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
 *
 * <p>The actuator tells routes apart by their number of segments alone, so each operation looks at its first. Keys and
 * tags are never segments, as servers refuse or rewrite slashes, dots and semicolons there. Operations block, and on
 * WebFlux the actuator moves such operations off the event loop.
 */
@Endpoint(id = "weir", defaultAccess = Access.READ_ONLY)
public final class WeirEndpoint {

    public static final EndpointId ID = EndpointId.of("weir");

    private static final String LIMITS = "limits";
    private static final String CACHES = "caches";
    private static final Pattern ESCAPE = Pattern.compile("~(25|2f|3b|5c|7e)");

    public record Features(LimitOperations limits, CacheOperations caches, MemoryReport memory, NodeViews nodes) {}

    private final String keyPrefix;
    private final @Nullable Features features;

    /** With no features, the endpoint only says that Weir is off. */
    public WeirEndpoint(String keyPrefix, @Nullable Features features) {
        this.keyPrefix = keyPrefix;
        this.features = features;
    }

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
            case "memory" -> reply(200, features().memory.take(top, seconds));
            case "changes" -> reply(200, features().nodes.changes());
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
        TypedLimits typed = new TypedLimits(rate, capacity, algorithm, zone);
        return attempt(() -> switch (kind) {
            case LIMITS -> reply(200, features().limits.peek(name, key, typed));
            case CACHES -> reply(200, features().caches.describe(unescape(name), key, scope));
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
                yield reply(200, features().limits.reset(name, key, new TypedLimits(rate, capacity, algorithm, zone)));
            }
            case CACHES ->
                invalidated(features().caches.invalidate(unescape(name), key, Boolean.TRUE.equals(all), scope));
            case "tables" -> {
                if (key != null || scope != null) {
                    throw new IllegalArgumentException("A table is invalidated in every scope, with no key or scope");
                }
                yield invalidated(features().caches.invalidateTable(unescape(name)));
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
        TypedLimits typed = new TypedLimits(rate, capacity, algorithm, zone);
        return attempt(() -> switch (kind + "/" + what) {
            case LIMITS + "/override" ->
                reply(
                        200,
                        features()
                                .limits
                                .override(name, key, Boolean.TRUE.equals(all), typed.parseWith(concurrent), ttl));
            case LIMITS + "/block" -> {
                if (all != null) {
                    throw new IllegalArgumentException(
                            "A block is for one key. To refuse all calls, override the rate with 0/s");
                }
                yield reply(200, features().limits.block(name, key, Boolean.TRUE.equals(shared), typed, duration));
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
            case LIMITS + "/override" ->
                reply(200, features().limits.removeOverride(name, key, Boolean.TRUE.equals(all)));
            default -> throw noRoute();
        });
    }

    /** {@code DELETE /caches} */
    @DeleteOperation
    public WebEndpointResponse<Map<String, Object>> removeTagged(
            @Selector String kind, @Nullable String tag, @Nullable String scope) {
        return attempt(() -> switch (kind) {
            case CACHES -> invalidated(features().caches.invalidateTag(tag, scope));
            default -> throw noRoute();
        });
    }

    /** An invalidation that Redis missed waits in this node's backlog, so it is accepted but not done. */
    private static WebEndpointResponse<Map<String, Object>> invalidated(Json what) {
        return reply(Objects.equals(what.get("pendingInvalidations"), 0) ? 200 : 202, what);
    }

    /** The name of a Spring cache or a table may have a character that servers refuse in a path, so {@code ~2f} is a slash. */
    private static String unescape(String name) {
        return ESCAPE.matcher(name)
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 16))));
    }

    private Features features() {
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
    private static WebEndpointResponse<Map<String, Object>> attempt(
            Supplier<WebEndpointResponse<Map<String, Object>>> operation) {
        try {
            return operation.get();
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
