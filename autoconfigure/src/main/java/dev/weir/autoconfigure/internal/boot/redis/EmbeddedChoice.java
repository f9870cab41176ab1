package dev.weir.autoconfigure.internal.boot.redis;

import dev.weir.autoconfigure.internal.settings.PropertyBinder;
import dev.weir.autoconfigure.internal.settings.RedisEnabled;
import dev.weir.internal.config.MisconfigurationException;
import dev.weir.internal.embedded.EmbeddedRedis;
import dev.weir.internal.embedded.RedisProcess;
import dev.weir.internal.redis.connection.RedisSetup;
import dev.weir.internal.redis.connection.ServerAddress;
import dev.weir.internal.redis.lettuce.BootRedisSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * Chooses between the embedded Redis and a server that {@code spring.data.redis.*} names.
 *
 * <ul>
 *   <li>The property source with the higher priority wins. So a test's property beats {@code application.yml}, and a
 *       command-line argument beats {@code weir.embedded.enabled} in that file.
 *   <li>The login, TLS and database of a server that loses do not apply. A {@code weir.geo.url} in a lower source loses
 *       too.
 *   <li>Start-up stops if one source asks for both, or if a bean such as a {@code @ServiceConnection} names another
 *       server.
 *   <li>With {@code weir.redis.enabled=false}, nothing is started.
 * </ul>
 */
public record EmbeddedChoice(ConfigurableEnvironment environment) {
    private static final String ENABLED = "weir.embedded.enabled";
    private static final String GEO_URL = "weir.geo.url";
    private static final String REDIS = "spring.data.redis.";
    private static final String OWN_SOURCE = "weirEmbeddedRedis";

    /** Whether the embedded Redis is asked for, and no higher source names a server. */
    public boolean wins() {
        return PropertyBinder.isOn(environment, ENABLED, false)
                && RedisEnabled.isOn(environment)
                && named().stream().noneMatch(name -> rank(name) < rank(ENABLED));
    }

    public void requireNoTie() {
        List<String> beside =
                named().stream().filter(name -> rank(name) == rank(ENABLED)).toList();
        if (!beside.isEmpty()) {
            throw new MisconfigurationException(
                    ENABLED,
                    "is true, but the same property source sets " + String.join(" and ", beside)
                            + ". Remove one, or move the one that should win to a source with a higher priority, such as a"
                            + " profile or an environment variable");
        }
    }

    /**
     * Stops start-up if a bean names another server. A test that expects the embedded Redis could otherwise wipe that
     * server.
     */
    public static void requireUsed(@Nullable EmbeddedRedis embedded, RedisSetup setup) {
        if (embedded == null || !setup.seeds().equals(List.of(new ServerAddress(RedisProcess.HOST, embedded.port())))) {
            throw new MisconfigurationException(
                    ENABLED,
                    "is true, but a bean, such as a connection factory or a @ServiceConnection, names the Redis at "
                            + setup.seeds()
                            + ". Set weir.embedded.enabled=false to use that one, or leave the bean out");
        }
    }

    /** Hides the settings of the server that lost, also from beans that read the properties themselves. */
    public void pointPropertiesAt(EmbeddedRedis embedded) {
        String url = "redis://" + RedisProcess.HOST + ":" + embedded.port();
        Map<String, Object> values = new HashMap<>();
        Map.of("url", url, "username", "", "password", "", "database", 0, "lettuce.read-from", "upstream")
                .forEach((name, value) -> {
                    if (rank(REDIS + name) < Integer.MAX_VALUE) {
                        values.put(REDIS + name, value);
                    }
                });
        values.put(REDIS + "host", RedisProcess.HOST);
        values.put(REDIS + "port", embedded.port());
        values.put(REDIS + "ssl.enabled", false);
        // In the same source the two do not conflict: geo data then has a server of its own.
        if (rank(GEO_URL) > rank(ENABLED) && rank(GEO_URL) < Integer.MAX_VALUE) {
            values.put(GEO_URL, url);
        }
        environment.getPropertySources().addFirst(new MapPropertySource(OWN_SOURCE, values));
    }

    /** Once the embedded Redis has taken over, the properties name only that. */
    private List<String> named() {
        return environment.getPropertySources().contains(OWN_SOURCE)
                ? List.of()
                : BootRedisSettings.propertiesThatNameAServer(environment);
    }

    /** Returns the position of the first source that sets a property, as a value or a list, or the greatest int. */
    private int rank(String property) {
        ConfigurationPropertyName name = ConfigurationPropertyName.of(property);
        int rank = 0;
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source.getConfigurationProperty(name) != null
                    || source.getConfigurationProperty(name.append("[0]")) != null) {
                return rank;
            }
            rank++;
        }
        return Integer.MAX_VALUE;
    }
}
