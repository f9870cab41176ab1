package dev.weir.compatibility;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weir.testing.TestRedis;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** A node of today's code beside one of the release or one on Boot 3.5, in both roles, on one server and on a Cluster. */
@ParameterizedClass(name = "on {0}, a is {1} and b is {2}")
@MethodSource("deploys")
class RollingDeployTest {

    /** Too short to be taken for a secret. */
    private final String id = "id" + UUID.randomUUID().toString().substring(0, 13);

    private final String secret = "sk-" + UUID.randomUUID();

    private final TestRedis redis;
    private final Node a;
    private final Node b;

    /** A release takes an entry or a lease of format 2 for a miss. */
    private final boolean bReadsA;

    RollingDeployTest(TestRedis redis, Version a, Version b) {
        this.redis = redis;
        this.a = Node.of(a, redis);
        this.b = Node.of(b, redis);
        this.bReadsA = b != Version.RELEASE;
    }

    static Stream<Arguments> deploys() {
        return TestRedis.both()
                .flatMap(redis -> Stream.of(
                        Arguments.of(redis, Version.RELEASE, Version.TODAY),
                        Arguments.of(redis, Version.TODAY, Version.RELEASE),
                        Arguments.of(redis, Version.TODAY_ON_BOOT_3, Version.TODAY),
                        Arguments.of(redis, Version.TODAY, Version.TODAY_ON_BOOT_3)))
                // A pair without the release is the same in each release's run, so that of the first leaves it out.
                .filter(deploy ->
                        !Version.releaseIsTheFirst() || List.of(deploy.get()).contains(Version.RELEASE));
    }

    private String read(Node node, String path, String row) {
        return node.get(path + "?hold=false&id=" + id + "&row=" + row);
    }

    private CompletableFuture<String> startSlowLoad(Node node, String row) {
        var load = node.send("GET /products?hold=true&id=" + id + "&row=" + row, "acme");
        node.get("/await-held-load");
        return load.thenApply(HttpResponse::body);
    }

    private static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asString).toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/products", "/reports", "/row", "/response"})
    void anEntryIsReadWholeOrByAReleaseReplaced(String path) {
        assertThat(read(a, path, "a")).isEqualTo("a");
        assertThat(List.of(read(b, path, "b"), read(b, path, "again"))).containsOnly(bReadsA ? "a" : "b");
    }

    @Test
    void eachReleaseInvalidatesAGraph() {
        Node today = Node.of(Version.TODAY, redis);
        Node release = Node.of(Version.RELEASE, redis);
        read(today, "/note", "old");
        assertThat(read(today, "/note", "new")).isEqualTo("old");

        release.get("/invalidate?by=key&id=" + id);
        until(() -> read(today, "/note", "new").equals("new"));
    }

    @Test
    void aGraphIsSharedByBothLinesOfBoot() {
        List<Node> nodes = List.of(Node.of(Version.TODAY, redis), Node.of(Version.TODAY_ON_BOOT_3, redis));
        int writer = nodes.get(0) == a ? 0 : 1;

        read(nodes.get(writer), "/note", "stored");

        assertThat(read(nodes.get(1 - writer), "/note", "loaded")).isEqualTo("stored");
    }

    @Test
    void everyKindOfKeyNamesTheSameEntry() {
        assumeTrue(bReadsA);
        a.get("/rows-under-every-kind-of-key?row=a&id=" + id);

        assertThat(texts(b.json("/rows-under-every-kind-of-key?row=b&id=" + id)))
                .containsOnly("a");
    }

    @Test
    void aCachedNullAndTheEntriesOfABatchAreRead() {
        assumeTrue(bReadsA);
        a.get("/row?id=" + id);
        a.get("/rows?ids=other" + id);

        assertThat(read(b, "/row", "b")).isEqualTo("null");
        assertThat(b.get("/row?row=b&id=other" + id)).isEqualTo("batch");
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "tag", "clear", "everything"})
    void anInvalidationRemovesTheEntryAndTheLocalCopy(String by) {
        List<String> paths = List.of("/products", "/reports");
        paths.forEach(path -> read(b, path, "old"));
        assertThat(paths).allMatch(path -> read(b, path, "new").equals("old"));

        a.get("/invalidate?by=" + by + "&id=" + id);

        paths.forEach(path -> until(() -> read(b, path, "new").equals("new")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "tag", "clear"})
    void anInvalidationLeavesOtherTenantsAlone(String by) {
        b.send("GET /reports?row=old&id=" + id, "other").join();

        a.get("/invalidate?by=" + by + "&id=" + id);

        assertThat(b.send("GET /reports?row=new&id=" + id, "other").join().body())
                .isEqualTo("old");
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "tag", "clear", "everything"})
    void anInvalidationBeatsASlowLoad(String by) {
        CompletableFuture<String> slow = startSlowLoad(b, "old");

        a.get("/invalidate?by=" + by + "&id=" + id);
        b.get("/resume-load");

        assertThat(slow.join()).isEqualTo("old");
        assertThat(List.of(read(a, "/products", "new"), read(b, "/products", "new")))
                .containsOnly("new");
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "tag"})
    void anInvalidationReachesTheEntryOfASecret(String by) {
        String read = "/products?hold=false&id=" + secret + "&row=";
        b.get(read + "old");
        assertThat(b.get(read + "new")).isEqualTo("old");

        a.get("/invalidate?by=" + by + "&id=" + secret);

        until(() -> b.get(read + "new").equals("new"));
    }

    @Test
    void aPutUnderASecretReplacesTheLocalCopyAndTodaysCodeReadsIt() {
        b.get("/row?row=old&id=" + secret);

        a.get("/put?row=put&id=" + secret);

        until(() -> b.get("/row?row=loaded&id=" + secret).equals(bReadsA ? "put" : "loaded"));
    }

    @Test
    void aPutReplacesTheLocalCopy() {
        read(b, "/row", "old");

        a.get("/put?row=put&id=" + id);

        until(() -> !read(b, "/row", "loaded").equals("old"));
        assertThat(read(b, "/row", "loaded")).isEqualTo(bReadsA ? "put" : "loaded");
    }

    @ParameterizedTest
    @ValueSource(strings = {"text", "number", "digits", "enum", "list", "secret", "long", "pair"})
    void springsEvictionsAndClearsReachTheOtherNode(String kind) {
        assumeFalse(Version.releaseIsTheFirst());
        String query = "?kind=" + kind + "&id=" + id;
        for (String write : List.of("/spring/evict", "/spring/clear")) {
            Supplier<String> read = () -> b.get("/spring/read" + query + "&row=" + UUID.randomUUID());
            until(() -> read.get().equals(read.get()));
            String cached = read.get();

            a.get(write + query);

            until(() -> !read.get().equals(cached));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"text", "number", "digits", "secret", "pair"})
    void anEntryOfSpringsAnnotationsIsRead(String kind) {
        assumeTrue(bReadsA && !Version.releaseIsTheFirst() && !redis.isCluster());
        String read = "/spring/read?kind=" + kind + "&id=" + id + "&row=";

        a.get(read + "a");

        assertThat(b.get(read + "b")).isEqualTo("a");
    }

    @Test
    void aLeaseMakesTheOtherNodeWait() {
        assumeTrue(bReadsA);
        CompletableFuture<String> holder = startSlowLoad(a, "a");
        long scripts = redis.scriptCalls();

        var waiter = b.send("GET /products?hold=false&row=b&id=" + id, "acme");
        until(() -> waiter.isDone() || redis.scriptCalls() > scripts + 10);
        a.get("/resume-load");

        assertThat(List.of(holder.join(), waiter.join().body())).containsOnly("a");
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "leaky-bucket", "sliding-log", "sliding-window", "fixed-window"})
    void aBudgetIsSharedRefundedAndReset(String limit) {
        String charge = "/charge?limit=" + limit + "&key=" + id;

        assertThat(a.get(charge + "&cost=3")).isEqualTo("allowed, 7 left");
        assertThat(b.get(charge + "&cost=6&finalCost=2")).isEqualTo("allowed, 5 left");
        assertThat(a.get(charge + "&cost=5")).isEqualTo("allowed, 0 left");
        assertThat(b.get(charge + "&cost=2")).isEqualTo("refused, 0 left");

        b.send("DELETE /actuator/weir/limits/" + limit + "?key=" + id);
        assertThat(a.get(charge + "&cost=1")).isEqualTo("allowed, 9 left");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/search?", "/search?tier=pro&", "/stock?"})
    void theBudgetOfAnAnnotationATierOrAPathIsShared(String path) {
        assertThat(Stream.of(a, b, a)
                        .map(node -> node.send("GET " + path + "user=" + id).statusCode()))
                .containsExactly(200, 200, 429);
    }

    @Test
    void theFirstReleaseKeepsCountingABudgetThatTodaysCodeHasOverriddenAndBlocked() {
        assumeTrue(Version.releaseIsTheFirst());
        Node today = Node.of(Version.TODAY, redis);
        Node release = Node.of(Version.RELEASE, redis);
        String limit = "/actuator/weir/limits/token-bucket";
        String charge = "/charge?limit=token-bucket&cost=3&key=" + id;

        today.send("POST " + limit + "/override?rate=20/month&ttl=1m&key=" + id);
        assertThat(today.get(charge)).isEqualTo("allowed, 17 left");
        today.send("POST " + limit + "/block?duration=1m&key=" + id);
        assertThat(today.get(charge)).isEqualTo("refused, 0 left");

        assertThat(release.get(charge)).isEqualTo("allowed, 4 left");
        assertThat(release.json("/actuator/weir/memory?seconds=30")
                        .get("limits")
                        .propertyNames())
                .contains("token-bucket")
                .doesNotContain("", "overrides");
    }

    @Test
    void aGraphAPermitAnOverrideAndABlockHoldOnTheOtherNode() {
        assumeFalse(Version.releaseIsTheFirst());
        read(a, "/note", "stored");
        assertThat(read(b, "/note", "loaded")).isEqualTo(bReadsA ? "stored" : "loaded");

        assertThat(Stream.of(a, b).map(node -> node.get("/export?ends=false&user=" + id)))
                .containsExactly("true", "false");
        a.get("/export?ends=true&user=" + id);
        until(() -> b.get("/export?ends=false&user=" + id).equals("true"));
        b.get("/export?ends=true&user=" + id);

        String limit = "/actuator/weir/limits/token-bucket";
        String look = "/charge?limit=token-bucket&cost=0&key=" + id;
        a.send("POST " + limit + "/override?rate=20/month&ttl=1m&key=" + id);
        until(() -> b.get(look).equals("allowed, 20 left"));
        a.send("POST " + limit + "/block?duration=1m&key=" + id);
        assertThat(b.get(look)).isEqualTo("refused, 0 left");
    }

    @Test
    void anOutboundBudgetIsShared() {
        assertThat(Stream.of(a, b, a)
                        .map(node -> node.send("GET /vendor?user=" + id).statusCode() == 200))
                .containsExactly(true, true, false);
    }

    @Test
    void aBudgetThatTheReleaseKeepsUnderASecretCarriesOverAndIsShared() {
        Node today = Node.of(Version.TODAY, redis);
        Node release = Node.of(Version.RELEASE, redis);

        assertThat(Stream.of(release, today, release, today, release)
                        .map(node -> node.send("GET /orders?token=" + id).statusCode()))
                .containsExactly(200, 200, 200, 429, 429);
    }

    @ParameterizedTest
    @ValueSource(strings = {"single", "sharded"})
    void aGeoIndexIsSearchedChangedAndCleared(String index) {
        String member = "?index=" + index + "&member=";
        List<String> members = List.of("ann", "bo", "cy", "dörte", "ed");
        members.forEach(name -> a.get("/geo/put" + member + name + "&latitude=52." + members.indexOf(name)));

        assertThat(texts(b.json("/geo/near" + member + "ann"))).isEqualTo(members);
        assertThat(b.get("/geo/remove" + member + "dörte")).isEqualTo("true");
        b.get("/geo/put" + member + "bo&latitude=52.5");
        assertThat(texts(a.json("/geo/near" + member + "ann"))).containsExactly("ann", "cy", "ed", "bo");

        String keys = "weir:shop:g:" + index + ":*";
        assertThat(redis.keys(keys)).isNotEmpty();
        b.get("/geo/clear?index=" + index);
        assertThat(redis.keys(keys)).isEmpty();
    }
}
