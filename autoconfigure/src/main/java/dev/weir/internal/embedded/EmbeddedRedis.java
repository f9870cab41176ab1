package dev.weir.internal.embedded;

import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.util.StringUtils;

/** A Redis that starts and stops with the application, and the connection details that make Boot use it. */
public final class EmbeddedRedis implements DataRedisConnectionDetails, AutoCloseable {

    private final RedisProcess server;

    /**
     * Starts the server on a free loopback port.
     *
     * @param executable the binary to run, or blank for the one that embedded-redis ships
     */
    public EmbeddedRedis(@Nullable String executable) {
        try {
            String binary = StringUtils.hasText(executable) ? executable.strip() : RedisProcess.bundledExecutable();
            server = RedisProcess.start(binary, RedisProcess.freePort(), List.of());
        } catch (IllegalStateException e) {
            // The cause is left out, because Boot would show it in place of this message, which has the fix.
            throw new IllegalStateException("weir.embedded.enabled is true, but Redis cannot start: " + e.getMessage()
                    + ". Point weir.embedded.executable at a redis-server that runs here, or name a running server in"
                    + " spring.data.redis.*.");
        }
        // Stops Redis even if the context is never closed. Boot runs this after it has closed all contexts.
        SpringApplication.getShutdownHandlers().add(server::close);
        LogFactory.getLog("dev.weir.redis")
                .info("Embedded Redis listens on " + RedisProcess.HOST + ":" + server.port());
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
