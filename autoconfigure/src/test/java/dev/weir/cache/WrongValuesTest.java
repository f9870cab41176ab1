package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.weir.KeyConverter;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.io.Closeable;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;

/** What must not be served to the next caller, or to another method, or must not leave the node. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class WrongValuesTest {

    static class Paged<T> extends ArrayList<T> implements Closeable {
        private static final long serialVersionUID = 1L;

        long total;

        @Override
        public void close() {}
    }

    static class Totals extends LinkedHashMap<String, Integer> {
        private static final long serialVersionUID = 1L;

        long total;
    }

    record Listing(List<String> rows, Map<String, Integer> sums) {}

    record Ignored(String name, @JsonIgnore String password) {}

    @SuppressWarnings("ArrayRecordComponent")
    record WriteOnly(
            @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
            byte[] password) {}

    @JsonIgnoreProperties("password")
    record ByClass(String password) {}

    record Password(String password) {}

    record ByOwner(@JsonIgnoreProperties("password") List<Password> all) {}

    record Deep(@JsonIgnore Optional<Password> credentials) {}

    static class ByGetter {
        String password = SECRET;

        @JsonIgnore
        public String getPassword() {
            return password;
        }
    }

    static class ByOtherName {
        String pwd = SECRET;

        @JsonIgnore
        public String getPassword() {
            return pwd;
        }
    }

    @JsonIgnoreProperties("pass_phrase")
    record Renamed(@JsonProperty("pass_phrase") String password) {}

    static class Folder {
        String name = "shown";
        List<Folder> children = new ArrayList<>();

        @JsonIgnore
        Folder parent;

        @JsonIgnore
        Long version = 7L;
    }

    public static class Filter {
        public long shop;
    }

    private static final String SECRET = "hunter2";

    @EnableCaching(proxyTargetClass = true)
    static class Service {

        @Cached(name = "listings", key = "0")
        public Listing listing(Listing row) {
            return row;
        }

        @Cached(name = "values", key = "#id")
        public Object byWeir(Object id, Object row) {
            return row;
        }

        @Cacheable(cacheNames = "springs", key = "#id")
        public Object bySpring(Object id, Object row) {
            return row;
        }

        @Cached(name = "allowed", key = "0", store = "redis")
        public Ignored allowed(Ignored row) {
            return row;
        }

        @Cached(name = "products", key = "#id")
        public String find(long id, Supplier<String> row) {
            return row.get();
        }

        @Cached(name = "products", each = "#ids")
        public Map<Long, String> findAll(List<Long> ids) {
            return Map.of();
        }

        @Cached(name = "products", key = "#id")
        public Optional<String> lookUp(long id, Supplier<String> row) {
            return Optional.ofNullable(row.get());
        }

        @Cached(name = "later", key = "{#ids, #filter.shop}")
        public CompletableFuture<String> laterByWeir(List<Long> ids, Filter filter, CompletableFuture<?> start) {
            return start.thenApply(started -> ids + " " + filter.shop);
        }

        @Cacheable(cacheNames = "later-springs", key = "#ids + ' ' + #filter.shop")
        public CompletableFuture<String> laterBySpring(List<Long> ids, Filter filter, CompletableFuture<?> start) {
            return start.thenApply(started -> ids + " " + filter.shop);
        }

        @Cacheable("keyless")
        public String one() {
            return "one";
        }

        @Cached("half-moved")
        public String three() {
            return "three";
        }

        @Cacheable("half-moved")
        public String four() {
            return "four";
        }

        @Cacheable("keyless")
        public String two() {
            return "two";
        }
    }

    private static Nodes nodes;

    private final Service a = nodes.get(0, Service.class);
    private final Service b = nodes.get(1, Service.class);
    private final long id = ThreadLocalRandom.current().nextLong(1L << 40);

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                App.on(TestRedis.single()).with(Service.class).properties("weir.spring-cache.enabled=true"), 2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    interface Reader {
        Object read(Object id, Object row);
    }

    private static List<Reader> frontsOf(Service service) {
        return List.of(service::byWeir, service::bySpring);
    }

    private static String allThatRedisHas() {
        TestRedis redis = TestRedis.single();
        return redis.keys(nodes.node(0).prefix() + ":c:[^:]*").stream()
                .map(redis::getBytes)
                .collect(Collectors.joining());
    }

    @Test
    void aListOrAMapKeepsTheFieldsOfItsClass() {
        Paged<String> rows = new Paged<>();
        Totals sums = new Totals();
        rows.add("row");
        rows.total = 70;
        sums.total = 80;
        a.listing(new Listing(rows, sums));

        for (Service node : List.of(a, b)) {
            Listing hit = node.listing(null);
            assertThat(hit.rows()).containsExactly("row");
            assertThat(List.of(((Paged<String>) hit.rows()).total, ((Totals) hit.sums()).total))
                    .containsExactly(70L, 80L);
        }
    }

    @Test
    void aResponseForOneCallerOrOneMomentIsNotCached() {
        ResponseEntity<String> gone = ResponseEntity.status(410).body("kept");
        for (var front : frontsOf(a)) {
            front.read(
                    id, ResponseEntity.ok().header("set-cookie", "session=ann").build());
            IntStream.of(500, 503, 408, 429)
                    .forEach(status ->
                            front.read(id, ResponseEntity.status(status).build()));
            front.read(id, gone);

            assertThat(front.read(id, "loaded")).isEqualTo(gone);
        }
    }

    static Stream<Object> secrets() {
        return Stream.of(
                new Ignored("ann", SECRET),
                new WriteOnly(SECRET.getBytes(StandardCharsets.US_ASCII)),
                new ByClass(SECRET),
                new ByOtherName(),
                new Renamed(SECRET),
                new ByOwner(List.of(new Password(SECRET))),
                new Deep(Optional.of(new Password(SECRET))),
                Map.of("user", new ByGetter()));
    }

    @ParameterizedTest
    @MethodSource("secrets")
    void textThatIsHiddenFromJsonStaysInItsJvmAndIsInvalidatedThere(Object secret) {
        Cache<Object> values = nodes.get(0, Caches.class).get("values", Object.class);
        frontsOf(a).forEach(front -> front.read(id, secret));
        values.put(-id, secret);

        assertThat(frontsOf(a))
                .allSatisfy(front -> assertThat(front.read(id, "loaded"))
                        .usingRecursiveComparison()
                        .isEqualTo(secret));
        assertThat(values.getIfPresent(-id)).isPresent();
        assertThat(allThatRedisHas()).doesNotContain(SECRET, "aHVudGVy");
        assertThat(b.byWeir(id, "loaded")).isEqualTo("loaded");

        nodes.get(1, Caches.class).get("values", Object.class).invalidate(id);
        TestRedis.until(() -> a.byWeir(id, "new").equals("new"));
    }

    @Test
    void itReachesRedisWhereTheCacheSaysSoOrNoTextIsHidden() {
        Folder root = new Folder();
        root.children.add(new Folder());
        root.children.get(0).parent = root;
        a.byWeir(id, root);
        a.byWeir(-id, new Ignored("ann", null));
        a.allowed(new Ignored("ann", "no secret"));

        assertThat(b.byWeir(id, "loaded")).isInstanceOf(Folder.class);
        assertThat(b.byWeir(-id, "loaded")).isEqualTo(new Ignored("ann", null));
        assertThat(b.allowed(null).password()).isEqualTo("no secret");
    }

    @Test
    void aMethodThatWouldThrowGetsNoOtherMethodsAbsence() {
        Supplier<String> missing = () -> {
            throw new NoSuchElementException();
        };
        a.findAll(List.of(id));
        a.lookUp(-id, () -> null);

        for (Service node : List.of(a, b)) {
            assertThatExceptionOfType(NoSuchElementException.class).isThrownBy(() -> node.find(id, missing));
            assertThatExceptionOfType(NoSuchElementException.class).isThrownBy(() -> node.find(-id, missing));
            assertThat(node.lookUp(id, missing)).isEmpty();
        }
        a.find(id, () -> null);
        assertThat(Stream.of(a, b).map(node -> node.find(id, missing))).containsOnlyNulls();
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void nothingIsStoredIfTheCallerChangesAnArgumentBeforeTheFutureEnds(boolean weirs, boolean list) {
        List<Long> ids = new ArrayList<>(List.of(id));
        Filter filter = new Filter();
        CompletableFuture<Boolean> start = new CompletableFuture<>();
        CompletableFuture<String> first =
                weirs ? a.laterByWeir(ids, filter, start) : a.laterBySpring(ids, filter, start);

        if (list) {
            ids.add(2L);
        } else {
            filter.shop = 2;
        }
        start.complete(true);
        first.join();

        assertThat((weirs
                                ? b.laterByWeir(List.of(id), new Filter(), start)
                                : b.laterBySpring(List.of(id), new Filter(), start))
                        .join())
                .isEqualTo("[" + id + "] 0");
    }

    @Test
    void springsMethodsWithNoKeyEachGetTheirOwnValue() {
        assertThat(List.of(a.one(), a.two(), b.two(), b.one())).containsExactly("one", "two", "two", "one");
        assertThat(List.of(a.three(), a.four())).containsExactly("three", "four");
        assertThat(nodes.stats(1, "keyless").redisHits.sum()).isEqualTo(2);
    }

    record Product(long id) {}

    record Customer(long id) {}

    static class Mistaken {
        @Cached("counts")
        public String one() {
            return "";
        }

        @Cached("counts")
        public String two() {
            return "";
        }

        @Cached("products")
        public String find(long id) {
            return "";
        }

        @Cached("people")
        public String name(long id) {
            return "";
        }

        @Cached("people")
        public String email(Long id) {
            return "";
        }

        @Cached("products")
        public Optional<String> soundVariant(long id) {
            return Optional.empty();
        }

        @Invalidates("products")
        public void save(Product product) {}

        @Invalidates("products")
        public void reprice() {}

        @Invalidates(name = "products", each = "#codes")
        public void saveCodes(List<String> codes) {}

        @Invalidates(name = "products", key = "#product.id")
        @Invalidates(name = "products", each = "#ids")
        @Invalidates(name = "products", key = "#any")
        @Invalidates(name = "pairs", key = "{#product.id, #any}")
        public void sound(Product product, int[] ids, Number any) {}

        @Cached("pairs")
        public String pair(long a, long b) {
            return "";
        }

        @Cached("orders")
        public String orders(Customer customer) {
            return "";
        }

        @Invalidates("orders")
        public void order(long customerId) {}

        @Bean
        static KeyConverter<Customer> customerKeys() {
            return KeyConverter.of(Customer.class, Customer::id);
        }
    }

    @Cached(name = "shops", key = "#id")
    static class NamedAsAClass {
        public String street(long id) {
            return "";
        }

        public Optional<String> city(long id) {
            return Optional.empty();
        }
    }

    @Cached(name = "depots", key = "{#root.methodName, #id}")
    static class KeptApart extends NamedAsAClass {}

    @Test
    void keysThatCannotBeMeantStopStartUp() {
        assertThatThrownBy(App.on(TestRedis.single()).with(Mistaken.class, NamedAsAClass.class, KeptApart.class)::start)
                .hasMessageContainingAll(
                        "neither has a key",
                        "shares the cache 'people'",
                        "shares the cache 'shops'",
                        "save(Product): @Invalidates has the key (Product), which can match no entry of 'products'",
                        "reprice(): @Invalidates has the key ()",
                        "saveCodes(List): @Invalidates has the key (String)",
                        "order(long): @Invalidates has the key (long)")
                .hasMessageNotContainingAny("sound", "depots");
    }
}
