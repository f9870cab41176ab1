package dev.weir.actuate;

import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.internal.stats.ChangeLog;
import dev.weir.testing.App;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Uses a light application's endpoint directly, with no web server in between. */
public record Operator(App app) {

    public static final String EXPOSED = "management.endpoints.web.exposure.include=weir";

    WeirEndpoint endpoint() {
        return app.get(WeirEndpoint.class);
    }

    JsonNode overview() {
        return body(endpoint().overview());
    }

    JsonNode changes() {
        return body(endpoint().report("changes", null, null));
    }

    JsonNode memory() {
        return body(endpoint().report("memory", 1000, 60));
    }

    JsonNode limit(String name) {
        return body(endpoint().inspect("limits", name, null, null, null, null, null, null));
    }

    public JsonNode cache(String name, String key, String scope) {
        return body(endpoint().inspect("caches", name, key, null, null, null, null, scope));
    }

    public JsonNode remove(String author, String kind, String name, String key, String scope) {
        return body(ChangeLog.asOperator(
                author,
                () -> endpoint().remove(kind, name, key, key == null ? true : null, scope, null, null, null, null)));
    }

    private static JsonNode body(WebEndpointResponse<Map<String, Object>> reply) {
        return JsonMapper.shared().valueToTree(reply.getBody());
    }
}
