package dev.weir.internal.redis;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/** What the gateway logs about one server. Other tests' applications, which log about theirs, do not show here. */
final class ServerLog extends AppenderBase<ILoggingEvent> implements AutoCloseable {

    private final Logger logger = (Logger) LoggerFactory.getLogger("dev.weir.redis");
    private final List<String> lines = new CopyOnWriteArrayList<>();
    private final String address;

    ServerLog(int port) {
        address = "127.0.0.1:" + port;
        start();
        logger.addAppender(this);
    }

    /** Each is the level, a space and the message. */
    List<String> lines() {
        return List.copyOf(lines);
    }

    @Override
    protected void append(ILoggingEvent event) {
        if (event.getFormattedMessage().contains(address)) {
            lines.add(event.getLevel() + " " + event.getFormattedMessage());
        }
    }

    @Override
    public void close() {
        logger.detachAppender(this);
    }
}
