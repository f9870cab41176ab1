package dev.weir.keyspace.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.keyspace.BigKey;
import dev.weir.keyspace.Keyspace;
import dev.weir.keyspace.ScanProgress;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.MapScanOutput;
import io.lettuce.core.output.ScoredValueScanOutput;
import io.lettuce.core.output.ValueScanOutput;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.springframework.dao.QueryTimeoutException;

/** {@link Keyspace} on the {@code SCAN} family. */
public final class RedisKeyspace implements Keyspace {

    private final ApplicationRedis redis;
    private final int pageSize;
    private final Duration pause;
    private final boolean repeats;

    public RedisKeyspace(ApplicationRedis redis) {
        this(redis, 1000, Duration.ZERO, false);
    }

    private RedisKeyspace(ApplicationRedis redis, int pageSize, Duration pause, boolean repeats) {
        this.redis = redis;
        this.pageSize = pageSize;
        this.pause = pause;
        this.repeats = repeats;
    }

    @Override
    public RedisKeyspace withPageSize(int size) {
        if (size < 1 || size > 100_000) {
            throw new IllegalArgumentException("A page size must be from 1 to 100,000, but was " + size + ".");
        }
        return new RedisKeyspace(redis, size, pause, repeats);
    }

    @Override
    public RedisKeyspace withPause(Duration pause) {
        if (pause.isNegative() || pause.compareTo(Duration.ofHours(1)) > 0) {
            throw new IllegalArgumentException("A pause must be from zero to an hour, but was " + pause + ".");
        }
        return new RedisKeyspace(redis, pageSize, pause, repeats);
    }

    @Override
    public RedisKeyspace withRepeats() {
        return new RedisKeyspace(redis, pageSize, pause, true);
    }

    @Override
    public Stream<String> scan(String pattern) {
        return elements(
                keyPages(redis, pattern), page -> page.getKeys().stream().map(Text::of), key -> key);
    }

    @Override
    public Stream<Map.Entry<String, String>> scanHash(String key, String pattern) {
        return elements(
                elementPages(CommandType.HSCAN, key, pattern, () -> new MapScanOutput<>(PrimaryScan.CODEC)),
                page -> page.getMap().entrySet().stream()
                        .map(field -> Map.entry(Text.of(field.getKey()), Text.of(field.getValue()))),
                Map.Entry::getKey);
    }

    @Override
    public Stream<String> scanSet(String key, String pattern) {
        return elements(
                elementPages(CommandType.SSCAN, key, pattern, () -> new ValueScanOutput<>(PrimaryScan.CODEC)),
                page -> page.getValues().stream().map(Text::of),
                member -> member);
    }

    @Override
    public Stream<Map.Entry<String, Double>> scanSortedSet(String key, String pattern) {
        return elements(
                elementPages(CommandType.ZSCAN, key, pattern, () -> new ScoredValueScanOutput<>(PrimaryScan.CODEC)),
                page -> page.getValues().stream()
                        .map(member -> Map.entry(Text.of(member.getValue()), member.getScore())),
                Map.Entry::getKey);
    }

    private <P extends ScanCursor> Pages<P> elementPages(
            CommandType type, String key, String pattern, Supplier<CommandOutput<byte[], byte[], P>> output) {
        PrimaryScan scan = new PrimaryScan(redis, args(pattern));
        return new Pages<>(cursor -> scan.elements(type, key, cursor, output.get()), pause);
    }

    @Override
    public List<BigKey> bigKeys(String pattern, int n) {
        return bigKeys(pattern, n, progress -> {});
    }

    @Override
    public List<BigKey> bigKeys(String pattern, int n, Consumer<ScanProgress> progress) {
        Tally tally = new Tally(n);
        keyPages(redis, pattern).forEachRemaining(page -> {
            tally.addPage(KeySizes.measure(redis, page.getKeys()));
            progress.accept(tally.totals());
        });
        return tally.largest();
    }

    /**
     * Searches for big keys for at most {@code budget} and one pause, showing {@code each} every key that it measures,
     * on the calling thread. Opening the application's connection, if this is its first use, is not under the budget.
     */
    public Survey survey(List<String> patterns, int n, Duration budget, Consumer<BigKey> each) {
        Tally tally = new Tally(n);
        long deadlineNanos = System.nanoTime() + budget.toNanos();
        ApplicationRedis bounded = redis.until(deadlineNanos);
        Deque<Pages<KeyScanCursor<byte[]>>> scans = new ArrayDeque<>();
        patterns.forEach(pattern -> scans.add(keyPages(bounded, pattern)));
        try {
            while (!scans.isEmpty() && System.nanoTime() - deadlineNanos < 0) {
                List<BigKey> page =
                        KeySizes.measure(bounded, scans.element().next().getKeys());
                tally.addPage(page);
                page.forEach(each);
                if (!scans.element().hasNext()) {
                    scans.remove();
                }
            }
        } catch (QueryTimeoutException e) {
            if (System.nanoTime() - deadlineNanos < 0) {
                throw e;
            }
        }
        return new Survey(tally.largest(), tally.totals().keys(), tally.totals().bytes(), scans.isEmpty());
    }

    private Pages<KeyScanCursor<byte[]>> keyPages(ApplicationRedis source, String pattern) {
        return new Pages<>(new PrimaryScan(source, args(pattern))::keys, pause);
    }

    private ScanArgs args(String pattern) {
        if (Objects.requireNonNull(pattern, "pattern").isEmpty()) {
            throw new IllegalArgumentException("The pattern is empty. Use \"*\" to match everything.");
        }
        return new ScanArgs().match(pattern.getBytes(UTF_8)).limit(pageSize);
    }

    private <P, T> Stream<T> elements(Iterator<P> pages, Function<P, Stream<T>> content, Function<T, String> name) {
        RecentNames seen = new RecentNames();
        return StreamSupport.stream(Spliterators.spliteratorUnknownSize(pages, Spliterator.ORDERED), false)
                .flatMap(content)
                .filter(element -> repeats || seen.add(name.apply(element)));
    }
}
