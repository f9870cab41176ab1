package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.ImmutableTable;
import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import com.google.common.collect.Table;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.io.File;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.data.projection.SpelAwareProxyProjectionFactory;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.LinkedMultiValueMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What a method returns on one node is a hit on another, whatever its declared type. */
@Tag("redis")
class AnyValueTest {
    record Item(String name) {}

    record Reply<T>(int code, T data) {}

    sealed interface Lookup {}

    record Found(String name) implements Lookup {}

    static final class Missing implements Lookup {
        static final Missing INSTANCE = new Missing();
    }

    static class Defaults {
        static final Defaults NONE = new Defaults();
        int retries;
    }

    static class Order {
        final List<Line> lines = new ArrayList<>();
    }

    static class RushOrder extends Order {
        int hours = 2;
    }

    record Line(Order order, String sku) {}

    public interface NameOnly {
        String getName();

        default String shout() {
            return getName() + "!";
        }
    }

    static class Base {
        long id;
    }

    static class Account extends Base implements Serializable {
        private static final long serialVersionUID = 1L;

        private Object readResolve() {
            return this;
        }
    }

    static class Paged extends ArrayList<String> {
        private static final long serialVersionUID = 1L;
        transient long total;
    }

    /** Its hash code covers its children and not its parent, as is usual with generated methods. */
    static class Category {
        final Set<Category> children = new HashSet<>();
        Category parent;

        Category addChild() {
            Category child = new Category();
            child.parent = this;
            return child;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Category that && children.equals(that.children);
        }

        @Override
        public int hashCode() {
            return 31 * children.hashCode() + 1;
        }
    }

    static class Service {
        static final Order NOT_FOUND = new Order();

        @SuppressWarnings("ClassCanBeStatic")
        class Inner {
            Service outer() {
                return Service.this;
            }
        }

        @Cached(key = "1")
        public Table<Integer, Integer, Range<Integer>> table(Supplier<Table<Integer, Integer, Range<Integer>>> load) {
            return load.get();
        }

        @Cached(key = "1")
        public Authentication login(Supplier<Authentication> load) {
            return load.get();
        }

        @Cached(key = "#id")
        public Object any(String id, Supplier<Object> load) {
            return load.get();
        }

        @Cached(key = "1")
        public UserDetails user(Supplier<UserDetails> load) {
            return load.get();
        }

        @Cached(key = "1")
        public JsonNode json(Supplier<JsonNode> load) {
            return load.get();
        }

        @Cached(key = "1")
        public List<NameOnly> names(Supplier<List<NameOnly>> load) {
            return load.get();
        }

        @Cached(key = "1")
        public ImmutableList<Item> items(Supplier<ImmutableList<Item>> load) {
            return load.get();
        }

        @Cached(key = "1")
        public Reply<Object> reply(Supplier<Reply<Object>> load) {
            return load.get();
        }

        @Cached(key = "1")
        public Order order(Supplier<Order> load) {
            return load.get();
        }

        @Cached(key = "#id")
        public Lookup lookUp(int id, Supplier<Lookup> load) {
            return load.get();
        }

        @Cached(name = "lists", key = "#root.methodName")
        public String first() {
            return "first";
        }

        @Cached(name = "lists", key = "#root.methodName")
        public String second() {
            return "second";
        }

        @Cached(key = "{#root.targetClass, #root.args[0], #a0}")
        public String byRoot(int id, String text) {
            return text;
        }

        @Cached
        public String search(Map<String, Object> filter, Date since, Locale locale) {
            return UUID.randomUUID().toString();
        }
    }

    private static Nodes nodes;
    private final Service a = nodes.get(0, Service.class);
    private final Service b = nodes.get(1, Service.class);

    @BeforeAll
    static void start() {
        nodes = new Nodes(App.on(TestRedis.single()).with(Service.class), 2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns.
    private static <T> T noLoad() {
        throw new AssertionError("expected a hit");
    }

    @Test
    void aLibrarysImplementationOfTheDeclaredInterface() {
        a.user(() -> User.withUsername("ann")
                .password("{noop}secret")
                .roles("ADMIN", "USER")
                .build());
        ((User) b.user(AnyValueTest::noLoad)).eraseCredentials();
        UserDetails hit = b.user(AnyValueTest::noLoad);
        assertThat(hit.getPassword()).isEqualTo("{noop}secret");
        assertThat(hit.getAuthorities()).hasToString("[ROLE_ADMIN, ROLE_USER]");
    }

    @Test
    void aJsonTree() {
        JsonNode tree = JsonMapper.shared().readTree("{\"a\":[1,2.5,null,true],\"b\":{\"c\":\"d\"}}");
        a.json(() -> tree);
        assertThat(b.json(AnyValueTest::noLoad)).isEqualTo(tree).isNotSameAs(tree);
    }

    @Test
    void anInterfaceProjection() {
        a.names(() ->
                List.of(new SpelAwareProxyProjectionFactory().createProjection(NameOnly.class, Map.of("name", "Ann"))));
        assertThat(b.names(AnyValueTest::noLoad)).extracting(NameOnly::shout).containsExactly("Ann!");
    }

    @Test
    void aLibrarysOwnCollection() {
        a.items(() -> ImmutableList.of(new Item("a"), new Item("b")));
        assertThat(b.items(AnyValueTest::noLoad)).containsExactly(new Item("a"), new Item("b"));
    }

    @Test
    void anObjectFieldWithAMapOfRecords() {
        Reply<Object> reply = new Reply<>(200, Map.of("item", new Item("a"), "day", DayOfWeek.MONDAY));
        a.reply(() -> reply);
        assertThat(b.reply(AnyValueTest::noLoad)).isEqualTo(reply);
    }

    @Test
    void aSubclassWhoseLinesReferBackToIt() {
        Order order = new RushOrder();
        order.lines.add(new Line(order, "a"));
        a.order(() -> order);
        b.order(AnyValueTest::noLoad).lines.clear();
        Order hit = b.order(AnyValueTest::noLoad);
        assertThat(((RushOrder) hit).hours).isEqualTo(2);
        assertThat(hit.lines.get(0).order()).isSameAs(hit);
    }

    @Test
    void aSingletonIsTheSameInstance() {
        a.lookUp(1, () -> Missing.INSTANCE);
        a.lookUp(2, () -> new Found("a"));
        a.any("constants", () -> List.of(Defaults.NONE, Missing.INSTANCE, kotlin.Unit.INSTANCE));
        for (Service node : List.of(a, b, b)) {
            assertThat(node.lookUp(1, AnyValueTest::noLoad)).isSameAs(Missing.INSTANCE);
            assertThat(node.lookUp(2, AnyValueTest::noLoad)).isEqualTo(new Found("a"));
            List<?> constants = (List<?>) node.any("constants", AnyValueTest::noLoad);
            assertThat(constants.get(0)).isSameAs(Defaults.NONE);
            assertThat(constants.get(1)).isSameAs(Missing.INSTANCE);
            assertThat(constants.get(2)).isSameAs(kotlin.Unit.INSTANCE);
        }
    }

    @SuppressWarnings("JdkObsolete")
    static Stream<Object> closedTypes() {
        return Stream.of(
                new TreeSet<>(Set.of(1, 2)).descendingSet(),
                new LinkedList<>(List.of(new Item("a"))),
                new ConcurrentHashMap<>(Map.of("a", new Item("a"))),
                new CopyOnWriteArrayList<>(List.of(1)),
                EnumSet.of(DayOfWeek.MONDAY),
                new EnumMap<>(Map.of(DayOfWeek.MONDAY, new Item("a"))),
                BitSet.valueOf(new long[] {5}),
                TimeZone.getTimeZone("Asia/Tokyo"),
                GregorianCalendar.from(ZonedDateTime.parse("2030-01-01T00:00+09:00[Asia/Tokyo]")),
                Optional.of(new Item("a")),
                Map.entry("a", new Item("a")),
                Path.of("a", "b"),
                Item.class,
                new Item[] {new Item("a")},
                Collections.synchronizedList(new ArrayList<>(List.of(1))),
                new LinkedMultiValueMap<>(Map.of("a", List.of(1))),
                ImmutableMap.of("a", new Item("a")),
                ImmutableSet.of(1, 2),
                ImmutableList.of(),
                ImmutableListMultimap.of("a", 1, "a", 2),
                ImmutableSortedSet.of(2, 1),
                Lists.transform(List.of(1), n -> n + 1),
                new File("a"),
                int.class,
                new TreeMap<>(Map.of(1, 2)).headMap(5),
                JsonMapper.shared()
                        .createObjectNode()
                        .put("long", 1L)
                        .put("float", 0.1f)
                        .put("exact", new BigDecimal("12345678901234567.890")),
                new PageImpl<>(List.of(new Item("a")), PageRequest.of(1, 1, Sort.by("name")), 9),
                Page.empty());
    }

    @ParameterizedTest
    @MethodSource("closedTypes")
    void aTypeThatIsClosedOrHasItsOwnSerialForm(Object value) {
        String id = UUID.randomUUID().toString();
        a.any(id, () -> value);
        assertThat(b.any(id, AnyValueTest::noLoad)).isEqualTo(value);
        assertThat(b.any(id, AnyValueTest::noLoad)).isEqualTo(value);
    }

    @Test
    void aDeclaredLibraryTypeStandsForItsImplementationsAndTheirHelpers() {
        Table<Integer, Integer, Range<Integer>> table =
                HashBasedTable.create(ImmutableTable.of(1, 2, Range.closed(1, 2)));
        Authentication login = UsernamePasswordAuthenticationToken.authenticated(
                "ann", null, AuthorityUtils.createAuthorityList("ADMIN"));
        assertThat(table.rowMap()).isNotEmpty();
        a.table(() -> table);
        a.login(() -> login);
        a.any("failure", () -> new IllegalStateException("why"));

        assertThat(b.table(AnyValueTest::noLoad)).isEqualTo(table);
        assertThat(b.login(AnyValueTest::noLoad)).isEqualTo(login);
        assertThat((Throwable) b.any("failure", AnyValueTest::noLoad)).hasMessage("why");
    }

    @Test
    void whatJavaSerializationWouldLoseIsKeptOrTheValueIsNotStored() {
        Account account = new Account();
        account.id = 7;
        Paged paged = new Paged();
        paged.total = 99;
        a.any("account", () -> account);
        a.any("paged", () -> paged);
        a.any(
                "trees",
                () -> ImmutableList.of(JsonMapper.shared().createObjectNode().put("id", 1L), 1));

        assertThat(((Account) b.any("account", AnyValueTest::noLoad)).id).isEqualTo(7);
        assertThat(List.of(b.any("paged", () -> "loaded"), b.any("trees", () -> "loaded")))
                .containsOnly("loaded");
    }

    @Test
    void aValueThatRefersToABeanIsNotStored() {
        a.any("inner", () -> new Service().new Inner());

        assertThat(b.any("inner", () -> "loaded")).isEqualTo("loaded");
    }

    @Test
    void aBeansSentinelIsTheSameInstanceUnlessThisNodeHasChangedIt() {
        a.any("sentinel", () -> Service.NOT_FOUND);
        a.any("changed", () -> Service.NOT_FOUND);
        assertThat(b.any("sentinel", AnyValueTest::noLoad)).isSameAs(Service.NOT_FOUND);

        Service.NOT_FOUND.lines.add(new Line(null, "only here"));
        assertThat(b.any("changed", () -> "loaded")).isEqualTo("loaded");
    }

    @Test
    void aTreeOfSetsCanBeEnteredAnywhere() {
        Category root = new Category();
        Category middle = root.addChild();
        Category leaf = middle.addChild();
        middle.children.add(leaf);
        root.children.add(middle);
        a.any("leaf", () -> leaf);

        Category hit = (Category) b.any("leaf", AnyValueTest::noLoad);
        assertThat(hit.parent.parent.children.contains(hit.parent)).isTrue();
    }

    @Test
    void thousandsOfQueryRowsFitAndIgnoreCase() {
        List<Map<String, Object>> rows = Stream.<Map<String, Object>>generate(LinkedCaseInsensitiveMap::new)
                .limit(5_000)
                .toList();
        rows.forEach(row -> row.putAll(Map.of("ID", 1L, "NAME", "a")));
        a.any("rows", () -> rows);

        assertThat(((Map<?, ?>) ((List<?>) b.any("rows", AnyValueTest::noLoad)).get(4_999)).get("id"))
                .isEqualTo(1L);
    }

    @Test
    void rootTellsMethodsApart() {
        assertThat(List.of(a.first(), a.second(), b.second(), b.first()))
                .containsExactly("first", "second", "second", "first");
        assertThat(List.of(a.byRoot(1, "one"), b.byRoot(1, "again"), b.byRoot(2, "two")))
                .containsExactly("one", "one", "two");
    }

    @Test
    void aMapAndADateAreKeys() {
        Date since = Date.from(Instant.EPOCH);
        String first = a.search(Map.of("a", 1, "b", "x"), since, Locale.UK);
        assertThat(b.search(new TreeMap<>(Map.of("b", "x", "a", 1)), since, Locale.UK))
                .isEqualTo(first);
        assertThat(b.search(Map.of("a", 2, "b", "x"), since, Locale.UK)).isNotEqualTo(first);
    }
}
