package dev.weir.keyspace.internal;

import io.lettuce.core.ScanCursor;
import java.time.Duration;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.springframework.data.redis.RedisSystemException;

/**
 * The replies of one scan, fetched as they are asked for. Spring Data's cursor runs through empty pages without
 * returning, so on a sparse pattern it could neither pause, nor report progress, nor stop on time.
 */
final class Pages<P extends ScanCursor> implements Iterator<P> {

    private final Function<ScanCursor, P> fetch;
    private final Duration pause;
    private ScanCursor cursor = ScanCursor.INITIAL;
    private boolean started;

    Pages(Function<ScanCursor, P> fetch, Duration pause) {
        this.fetch = fetch;
        this.pause = pause;
    }

    @Override
    public boolean hasNext() {
        return !cursor.isFinished();
    }

    @Override
    public P next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        if (started) {
            pause();
        }
        started = true;
        P page = fetch.apply(cursor);
        cursor = page;
        return page;
    }

    private void pause() {
        try {
            TimeUnit.NANOSECONDS.sleep(pause.toNanos());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RedisSystemException("Interrupted between the pages of a scan", e);
        }
    }
}
