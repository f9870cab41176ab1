package dev.weir.internal.embedded;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.util.StringUtils;

/** A Redis that starts and stops with the application, and the connection details that make Boot use it. */
public final class EmbeddedRedis implements DataRedisConnectionDetails, AutoCloseable {

    private static final Log LOG = LogFactory.getLog("dev.weir.redis");
    private static final Pattern BEFORE_6_2 = Pattern.compile("Redis version=((?:[0-5]\\.\\d+|6\\.[01])\\.\\d+)");
    private static final String OTHER_WAYS = "Set weir.redis.enabled=false to run one node without Redis, or name a"
            + " running server in spring.data.redis.host in its place, or point weir.embedded.executable at another redis-server.";

    private final RedisProcess server;

    /**
     * Starts the server on a free loopback port.
     *
     * @param executable the binary to run, or blank for the one that embedded-redis ships
     * @throws IllegalArgumentException with what the user can do instead, if that binary does not run here or is
     *     too old, as the one that is shipped for Windows is
     */
    public EmbeddedRedis(@Nullable String executable) {
        try {
            String binary = StringUtils.hasText(executable) ? executable.strip() : RedisProcess.bundledExecutable();
            server = RedisProcess.start(binary, RedisProcess.freePort(), List.of());
        } catch (IllegalStateException e) {
            throw new IllegalArgumentException(
                    "the embedded Redis cannot start here. " + OTHER_WAYS + "\n    " + e.getMessage(), e);
        }
        Matcher old = BEFORE_6_2.matcher(server.output());
        if (old.find()) {
            server.close();
            throw new IllegalArgumentException(
                    "the embedded Redis is version " + old.group(1) + ", and Weir needs 6.2 or later. " + OTHER_WAYS);
        }
        // Stops Redis even if the context is never closed. Boot runs this after it has closed all contexts.
        SpringApplication.getShutdownHandlers().add(server::close);
        server.stopWhenJvmDies();
        LOG.info("Embedded Redis listens on " + RedisProcess.HOST + ":" + server.port());
    }

    public int port() {
        return server.port();
    }

    @Override
    public Standalone getStandalone() {
        return Standalone.of(RedisProcess.HOST, server.port());
    }

    @Override
    public void close() {
        server.close();
    }
}
