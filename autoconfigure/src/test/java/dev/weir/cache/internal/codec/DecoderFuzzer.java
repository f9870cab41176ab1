package dev.weir.cache.internal.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.example.outside.Canaries;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.ImmutableTable;
import com.sun.management.ThreadMXBean;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.codec.node.TrustedClasses;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Set;
import java.util.SimpleTimeZone;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.data.projection.SpelAwareProxyProjectionFactory;
import org.springframework.http.ResponseEntity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import tools.jackson.databind.json.JsonMapper;

/**
 * Feeds one stored value to a node, for Jazzer and for {@link DamagedValuesTest}. Whatever stands between {@code <<} and
 * {@code >>} is first put in Base64, so that a mutation can reach Java serialization's bytes.
 */
@SuppressWarnings({"JdkObsolete", "IdentityHashMapUsage", "UnnecessaryStringBuilder"}) // Odd values are the point.
public final class DecoderFuzzer {
    static final List<Class<?>> CANARIES = Stream.of(Canaries.class.getClasses())
            .filter(type -> type.getSimpleName().startsWith("Of"))
            .sorted((a, b) -> a.getName().compareTo(b.getName()))
            .toList();

    private static final long MAX_BYTES = 1 << 20;
    private static final long MAX_ALLOCATED = 100 << 20;
    private static final Pattern RAW = Pattern.compile("<<(.*?)>>", Pattern.DOTALL);
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    sealed interface Shape {}

    record Dot(int x, double y) implements Shape {
        static final Dot ORIGIN = new Dot(0, 0);
    }

    record Group(Set<Shape> members, Map<Shape, Object> notes) implements Shape {}

    record Typed(
            Shape shape,
            List<Object> scalars,
            SortedSet<BigDecimal> prices,
            EnumMap<DayOfWeek, long[]> days,
            Optional<byte[]> photo,
            OptionalInt rank,
            Page<Dot> page,
            ResponseEntity<String> response) {}

    record Holder(Canaries.OfField field) {}

    interface Named {
        String getName();
    }

    private static final ResolvableType TYPED = ResolvableType.forClass(Typed.class);
    private static final ValueCodecs READER = node();
    private static final ValueCodec<Object> JSON = READER.of(TYPED);
    private static final ValueCodec<Object> GRAPH = READER.of(ResolvableType.forClass(Object.class));
    private static boolean graphs;

    private DecoderFuzzer() {}

    private static ValueCodecs node() {
        ValueCodecs node = new ValueCodecs(
                List.of(),
                new TrustedClasses(DecoderFuzzer.class.getClassLoader(), List.of(DecoderFuzzer.class.getPackageName())),
                new MixIns(new StaticListableBeanFactory()));
        Stream.of(UserDetails.class, Named.class, Canaries.Heir.class)
                .forEach(declared -> node.of(ResolvableType.forClass(declared)));
        return node;
    }

    /** Takes {@code json} or {@code graph}, and fills the working directory with a first corpus. */
    public static void fuzzerInitialize(String[] arguments) throws IOException {
        graphs = arguments[0].equals("graph");
        List<String> seeds = seeds(graphs);
        for (int i = 0; i < seeds.size(); i++) {
            Files.writeString(Path.of("seed-" + i), seeds.get(i), ISO_8859_1);
        }
    }

    public static void fuzzerTestOneInput(byte[] input) {
        read(graphs, new String(input, ISO_8859_1));
    }

    /** Returns whether the input was a hit. Throws unless it was that or a miss, cost little, and woke no canary. */
    static boolean read(boolean graph, String input) {
        byte[] stored = RAW.matcher(input)
                .replaceAll(
                        raw -> Base64.getEncoder().encodeToString(raw.group(1).getBytes(ISO_8859_1)))
                .getBytes(ISO_8859_1);
        long before = THREADS.getCurrentThreadAllocatedBytes();
        boolean hit = false;
        try {
            Snapshot<Object> value = (graph ? GRAPH : JSON).decode(stored, 0);
            var unused =
                    HeapSize.of(value.value(), MAX_BYTES) + value.copierBytes().getAsLong();
            value.copy();
            hit = true;
        } catch (UnfitException miss) {
            // The right answer to most inputs.
        }
        long allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
        if (allocated > MAX_ALLOCATED || !Canaries.INITIALISED.isEmpty()) {
            throw new AssertionError("Allocated " + allocated + " bytes, and initialised " + Canaries.INITIALISED);
        }
        return hit;
    }

    /** Values as another node stores them, and for graphs, ways to name each canary. */
    static List<String> seeds(boolean graph) {
        ValueCodec<Object> writer = node().of(graph ? ResolvableType.forClass(Object.class) : TYPED);
        Stream<String> stored = (graph ? values() : Stream.of(typed()))
                .map(value -> new String(writer.encode(value, MAX_BYTES).bytes(), ISO_8859_1))
                .map(json -> Pattern.compile("rO0[^\"]+")
                        .matcher(json)
                        .replaceAll(found -> Matcher.quoteReplacement(
                                "<<" + new String(Base64.getDecoder().decode(found.group()), ISO_8859_1) + ">>")));
        Stream<String> planted = CANARIES.stream()
                .map(canary -> ("@[0,[\"list\",1,2,3],[\"class [L%1$s; d41d8cd9\"],[\"type\",\"%1$s\"],"
                                + "[\"class %1$s d41d8cd9\"]]")
                        .formatted(canary.getName()));
        return (graph ? Stream.concat(stored, planted) : stored).toList();
    }

    private static List<Object> scalars() {
        return List.of(
                "text",
                1,
                2L,
                0.5f,
                'c',
                true,
                BigInteger.TEN,
                BigDecimal.ONE,
                new UUID(1, 2),
                URI.create("a:b"),
                Locale.UK,
                Charset.forName("UTF-16"),
                Duration.ofDays(1),
                ZonedDateTime.parse("2030-01-01T00:00+09:00[Asia/Tokyo]"));
    }

    private static Typed typed() {
        return new Typed(
                new Group(
                        Set.of(new Group(Set.of(Dot.ORIGIN), Map.of())),
                        Map.of(new Dot(1, 2), List.of(Map.of(1, "a")))),
                scalars(),
                new TreeSet<>(Set.of(BigDecimal.ONE, BigDecimal.TEN)),
                new EnumMap<>(Map.of(DayOfWeek.MONDAY, new long[] {1})),
                Optional.of(new byte[] {1}),
                OptionalInt.of(1),
                new PageImpl<>(List.of(new Dot(1, 2)), PageRequest.of(1, 1, Sort.by("x")), 9),
                ResponseEntity.ok().header("a", "b").body("c"));
    }

    private static Stream<Object> values() {
        Dot dot = new Dot(1, 2);
        Object[] ring = new Object[1];
        List<Object> list = new ArrayList<>(List.of(dot, ring, Optional.of(dot), Map.entry(1, dot)));
        ring[0] = new LinkedHashSet<>(List.of(new kotlin.Pair<>(list, list)));
        Properties properties = new Properties();
        properties.put(dot, dot);
        Throwable failure = new IllegalStateException("why");
        failure.setStackTrace(new StackTraceElement[] {new StackTraceElement("a", "b", "c", 1)});
        return Stream.of(
                list,
                scalars(),
                properties,
                failure,
                Dot.ORIGIN,
                Dot.class,
                new Holder(null),
                new Canaries.Heir(),
                Path.of("a"),
                kotlin.LazyKt.lazyOf(dot),
                new LinkedList<>(List.of(dot, dot, "a")),
                new ArrayDeque<>(List.of(dot)),
                new PriorityQueue<>(List.of(1, 2)),
                new TreeMap<>(Map.of(1, dot)).headMap(5),
                new IdentityHashMap<>(Map.of(dot, 1)),
                new ConcurrentSkipListMap<>(Map.of(1, dot)),
                new CopyOnWriteArraySet<>(List.of(dot)),
                new AbstractMap.SimpleEntry<>(dot, dot),
                new AtomicReference<>(List.of(1, 2, 3)),
                new AtomicReference<>(Set.of(1)),
                Collections.synchronizedList(new ArrayList<>(List.of(1))),
                Collections.checkedSet(new TreeSet<>(), String.class),
                EnumSet.of(DayOfWeek.MONDAY),
                new EnumMap<>(Map.of(DayOfWeek.MONDAY, dot)),
                BitSet.valueOf(new long[] {5}),
                new StringBuilder("a"),
                new StringBuffer("a"),
                Pattern.compile("a+"),
                InetAddress.getLoopbackAddress(),
                new SimpleTimeZone(0, "a"),
                GregorianCalendar.from(ZonedDateTime.parse("2030-01-01T00:00Z")),
                ZoneId.of("Asia/Tokyo").getRules(),
                new AtomicReference<>(Duration.ofDays(1)),
                ImmutableMap.of("a", dot, "b", 1),
                ImmutableSortedSet.of(1, 2),
                ImmutableMultiset.of(dot, dot),
                ImmutableListMultimap.of("a", 1),
                ImmutableTable.of(1, 2, 3),
                typed().page(),
                JsonMapper.shared().readTree("{\"a\":[1,2.5,null]}"),
                User.withUsername("ann").password("a").roles("USER").build(),
                new SpelAwareProxyProjectionFactory().createProjection(Named.class, Map.of("name", "Ann")));
    }
}
