package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.weir.KeyConverter;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.annotation.AliasFor;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/** Values, keys and placements as users have them, through proxies and Redis. The codec's own test has more types. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class TypesTest {

    record Price(BigDecimal amount, ZonedDateTime since) {}

    static class Cart {
        List<String> items = new ArrayList<>();
    }

    static class GiftCart extends Cart {
        final Runnable wrap = () -> items.add("paper");
    }

    static class Finder<T> {
        @Cached("generic")
        public List<T> all(int id, @SuppressWarnings("unused") boolean again) {
            return List.of();
        }

        @Cached(name = "generic", key = "#id")
        public Optional<T> one(int id, Supplier<T> load) {
            return Optional.ofNullable(load.get());
        }
    }

    static class Prices extends Finder<Price> {}

    @Retention(RetentionPolicy.RUNTIME)
    @Cached(ttl = "${shop.ttl:5m}")
    @interface Brief {
        @AliasFor(annotation = Cached.class)
        String key();
    }

    interface Catalogue {
        @Cached(key = "#id")
        String title(int id, Supplier<String> load);
    }

    static class Shop implements Catalogue {
        @Override
        public String title(int id, Supplier<String> load) {
            return load.get();
        }

        @Brief(key = "#id")
        public Cart cart(int id, Supplier<Cart> load) {
            return load.get();
        }

        @Cached(name = "shop-cart", key = "#id", copy = false)
        public Cart sharedCart(int id) {
            return new Cart();
        }

        @Cached(key = "#id", condition = "#id > 0", unless = "#result == 'skip'", nullTtl = "0")
        public Optional<String> choosy(int id, Supplier<String> load) {
            return Optional.ofNullable(load.get());
        }

        @Cached(key = "#page")
        public String page(URI page, Supplier<String> load) {
            return load.get();
        }

        @Cached(name = "labels", each = "#ids", unless = "#result.startsWith('x')")
        public SortedMap<Integer, String> labels(String language, int[] ids) {
            SortedMap<Integer, String> labels = new TreeMap<>();
            IntStream.of(ids).forEach(id -> labels.put(id, language + id + " of " + ids.length));
            return labels;
        }

        @Cached("labels")
        public String label(String language, int id) {
            return "alone";
        }

        @Cached(name = "codes", each = "#codes")
        public Map<String, String> byCode(List<String> codes) {
            return Map.of("a", "found");
        }

        @Invalidates(name = "shop-title", key = "#result", condition = "#result > 0")
        public int rename(int id) {
            return id;
        }

        @Cached(key = "#id")
        public ResponseEntity<Cart> reply(int id, Supplier<ResponseEntity<Cart>> load) {
            return load.get();
        }

        @Cached(key = "#id", tags = "#id")
        public String account(BigInteger id, String text) {
            return text;
        }

        @Cacheable("spring")
        public long bySpring(int id) {
            return System.nanoTime();
        }
    }

    @Cached
    static class Counters {
        private int calls;

        public int first() {
            return ++calls;
        }

        public int second() {
            return ++calls;
        }

        public void skip() {
            calls += 10;
        }
    }

    @EnableCaching(proxyTargetClass = true)
    static class Beans {
        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }

        @Bean
        KeyConverter<URI> uriKeys() {
            return KeyConverter.of(URI.class, URI::getPath);
        }
    }

    private static Nodes nodes;

    private final Shop a = nodes.get(0, Shop.class);
    private final Shop b = nodes.get(1, Shop.class);
    private final Caches caches = nodes.get(0, Caches.class);

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                App.on(TestRedis.single())
                        .with(Shop.class, Prices.class, Counters.class, Beans.class)
                        .properties("weir.caches.small.max-value-size=1 kb", "weir.caches.few.local-size=10")
                        .properties("weir.caches.light.local-memory=10KB", "weir.caches.off.enabled=false"),
                2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @SuppressWarnings("UnnecessaryLambda")
    private static <T> Supplier<T> noLoad() {
        return () -> {
            throw new AssertionError("expected a hit");
        };
    }

    @Test
    void aGenericBaseClassIsReadAsTheSubclassDeclaresIt() {
        Price price = new Price(new BigDecimal("1.50"), ZonedDateTime.parse("2024-01-01T10:00+09:00[Asia/Tokyo]"));
        nodes.get(0, Prices.class).one(1, () -> price);
        caches.get("generic", new ParameterizedTypeReference<List<Price>>() {}).put(List.of(2, true), List.of(price));

        assertThat(nodes.get(1, Prices.class).one(1, noLoad())).contains(price);
        assertThat(nodes.get(1, Prices.class).all(2, true)).containsExactly(price);
    }

    @Test
    void aResponseEntityComesBackWithItsStatusHeadersAndAFreshBody() {
        ResponseEntity<Cart> created = ResponseEntity.created(URI.create("/carts/1"))
                .contentType(MediaType.APPLICATION_JSON)
                .header("Link", "first", "second")
                .body(new Cart());
        a.reply(1, () -> created);
        a.reply(2, () -> ResponseEntity.status(499).build());
        a.reply(3, () -> ResponseEntity.ok(new Cart()));
        a.reply(4, () -> new ResponseEntity<>(new Cart(), HttpHeaders.readOnlyHttpHeaders(created.getHeaders()), 200));
        b.reply(1, noLoad()).getBody().items.add("by another caller");

        ResponseEntity<Cart> hit = b.reply(1, noLoad());

        assertThat(hit.getStatusCode()).isSameAs(created.getStatusCode());
        assertThat(hit.getHeaders()).isEqualTo(created.getHeaders());
        assertThat(hit.getHeaders().get("link")).containsExactly("first", "second");
        assertThat(hit.getBody().items).isEmpty();
        assertThat(b.reply(2, noLoad())).isEqualTo(ResponseEntity.status(499).build());
        assertThat(b.reply(3, noLoad()).getStatusCode().value()).isEqualTo(200);
        assertThat(b.reply(4, noLoad()).getHeaders()).isEqualTo(created.getHeaders());
    }

    @Test
    void aWholeNumberOfAnyTypeIsTheTagThatItsTextIs() {
        a.account(BigInteger.TEN, "old");

        caches.invalidateTag("10");

        assertThat(a.account(BigInteger.TEN, "new")).isEqualTo("new");
    }

    @Test
    void immutableValuesAreSharedAndOthersCopied() {
        Prices prices = nodes.get(0, Prices.class);
        prices.one(3, () -> new Price(BigDecimal.ONE, null));
        a.cart(1, Cart::new).items.add("by the loader's caller");
        a.cart(1, noLoad()).items.add("by a local hit");
        b.cart(1, noLoad()).items.add("by a Redis hit");
        a.sharedCart(1).items.add("by one who shares");

        assertThat(prices.one(3, noLoad())).containsSame(prices.one(3, noLoad()).orElseThrow());
        assertThat(a.sharedCart(1)).isSameAs(a.sharedCart(1));
        assertThat(a.cart(1, noLoad()).items).isEmpty();
        assertThat(b.cart(1, noLoad()).items).isEmpty();
    }

    @Test
    void aValueThatCannotComeBackWholeIsReturnedUncachedWithOneWarning(CapturedOutput log) {
        Cart gift = new GiftCart();

        assertThat(a.cart(2, () -> gift)).isSameAs(gift);
        assertThat(a.cart(2, GiftCart::new)).isNotSameAs(gift).isInstanceOf(GiftCart.class);

        assertThat(nodes.stats(0, "shop-cart").uncached(Uncached.UNFIT).sum()).isEqualTo(2);
        assertThat(log.getAll())
                .containsOnlyOnce("Cache 'shop-cart' returns a value uncached")
                .contains("value.wrap is a lambda", "weir.caches.shop-cart.store: local");
    }

    @Test
    void aValuePastTheSizeLimitIsReturnedUncachedAndAPutOfItInvalidates(CapturedOutput log) {
        Cache<String> small = caches.get("small", String.class);
        String large = "x".repeat(2000);
        assertThat(small.get(1, () -> large)).isEqualTo(large);
        assertThat(small.get(1, () -> "fits")).isEqualTo("fits");

        small.put(1, large);

        assertThat(small.getIfPresent(1)).isEmpty();
        assertThat(nodes.stats(0, "small").uncached(Uncached.TOO_LARGE).sum()).isEqualTo(2);
        assertThat(log.getAll()).containsOnlyOnce("weir.caches.small.max-value-size");
    }

    @Test
    void theLocalLevelIsBoundedInEntriesAndInBytes() {
        for (int i = 0; i < 50; i++) {
            caches.get("few", String.class).get(i, () -> "x");
            caches.get("light", String.class).get(i, () -> "x".repeat(2000));
        }

        assertThat(nodes.get(0, CacheRegistry.class).find("few").localSize()).isBetween(1L, 10L);
        assertThat(nodes.get(0, CacheRegistry.class).find("light").localSize()).isBetween(1L, 5L);
    }

    @Test
    void conditionUnlessAndANullTtlOfZeroKeepValuesOut() {
        a.choosy(0, () -> "first");
        a.choosy(1, () -> "skip");
        a.choosy(2, () -> null);
        a.choosy(3, () -> "first");

        assertThat(IntStream.range(0, 4)
                        .mapToObj(id -> a.choosy(id, () -> "second").orElseThrow()))
                .containsExactly("second", "second", "second", "first");
    }

    @Test
    void anInterfaceMethodIsCachedAndAResultCanBeTheKeyToInvalidate() {
        a.title(1, () -> "one");
        a.title(-1, () -> "minus");
        assertThat(b.title(1, noLoad())).isEqualTo("one");

        a.rename(1);
        a.rename(-1);

        assertThat(a.title(1, () -> "renamed")).isEqualTo("renamed");
        assertThat(a.title(-1, noLoad())).isEqualTo("minus");
    }

    @Test
    void aClassAnnotationGivesEachMethodWithAValueItsOwnCache() {
        Counters counters = nodes.get(0, Counters.class);
        counters.skip();
        counters.skip();

        assertThat(List.of(counters.first(), counters.second(), counters.first()))
                .containsExactly(21, 22, 21);
    }

    @Test
    void aKeyConverterAddsAKeyTypeAndOtherObjectsAreRefused() {
        a.page(URI.create("https://example.com/a?x"), () -> "page");

        assertThat(b.page(URI.create("https://example.com/a?y"), noLoad())).isEqualTo("page");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> caches.get("few", String.class).get(new Cart(), noLoad()))
                .withMessageContaining("KeyConverter");
    }

    @Test
    void keysThatLookAlikeStayApartInMemoryToo() {
        Cache<String> cache = caches.get("alike", String.class);
        List<Object> keys = List.of(7, "7", "[a]", List.of("a"), "true", true);
        keys.forEach(key -> cache.get(key, () -> key.getClass().getName()));

        assertThat(keys)
                .allSatisfy(key -> assertThat(cache.getIfPresent(key))
                        .contains(key.getClass().getName()));
        cache.invalidate(7L);
        assertThat(cache.getIfPresent(7)).isEmpty();
    }

    @Test
    void eachKeepsTheOtherArgumentsInTheKeyAndAsksUnlessOfEachValue() {
        a.labels("en", new int[] {1, 2});
        a.labels("x", new int[] {1, 2});

        assertThat(b.labels("en", new int[] {3, 2}).values()).containsExactly("en2 of 2", "en3 of 1");
        assertThat(List.of(b.label("en", 1), b.label("de", 1), b.label("x", 1)))
                .containsExactly("en1 of 2", "alone", "alone");
    }

    @Test
    void anAnswerUnderAnotherIdIsPassedOnAndProvesNoAbsence() {
        assertThat(a.byCode(List.of("A"))).isEqualTo(Map.of("a", "found"));
        assertThat(a.byCode(List.of("A"))).isEqualTo(Map.of("a", "found"));
    }

    @Test
    void aDisabledCacheAlwaysLoads() {
        Cache<String> off = caches.get("OFF", String.class);
        off.put(1, "put");
        off.get(1, () -> "first");

        assertThat(off.get(1, () -> "second")).isEqualTo("second");
        assertThat(off.getIfPresent(1)).isEmpty();
    }

    @Test
    void springsOwnCacheWorksBesideWeir() {
        assertThat(a.bySpring(1)).isEqualTo(a.bySpring(1));
        assertThat(nodes.get(0, CacheManager.class).getCacheNames()).containsExactly("spring");
    }

    @Test
    void twoVersionsOfARecordNeverReadEachOtherAndOneInvalidationRemovesBoth(@TempDir Path folder) throws Exception {
        Object before = compile(folder.resolve("1"), "public record Item(int price) { public Item() { this(1); } }");
        Object after = compile(folder.resolve("2"), "public record Item(long price) { public Item() { this(2); } }");
        Cache<Object> oldNode = cacheOf(0, before);
        Cache<Object> newNode = cacheOf(1, after);

        for (Cache<Object> invalidator : List.of(oldNode, newNode)) {
            assertThat(oldNode.get(1, () -> before)).isSameAs(before);
            assertThat(newNode.get(1, () -> after)).isSameAs(after);
            assertThat(oldNode.getIfPresent(1)).contains(before);
            assertThat(newNode.getIfPresent(1)).contains(after);

            invalidator.invalidate(1);

            TestRedis.until(() ->
                    oldNode.getIfPresent(1).isEmpty() && newNode.getIfPresent(1).isEmpty());
        }
    }

    @SuppressWarnings("unchecked")
    private static Cache<Object> cacheOf(int node, Object example) {
        return (Cache<Object>) nodes.get(node, Caches.class).get("items", example.getClass());
    }

    private static Object compile(Path folder, String source) throws Exception {
        Path file = Files.writeString(Files.createDirectories(folder).resolve("Item.java"), source);
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, "-proc:none", "-cp", folder.toString(), file.toString()))
                .isZero();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            return loader.loadClass("Item").getConstructor().newInstance();
        }
    }
}
