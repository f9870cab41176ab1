package dev.weir.kotlin

import dev.weir.cache.Cached
import dev.weir.cache.Caches
import dev.weir.cache.Invalidates
import dev.weir.limit.Decision
import dev.weir.limit.RateLimitExceededException
import dev.weir.limit.RateLimited
import dev.weir.testing.TestRedis
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource
import org.springframework.stereotype.Component
import kotlin.time.Duration
import kotlin.time.Duration.Companion.seconds

/** Kotlin's classes as keys, and the functions whose compiled names they change. */
@Tag("redis")
class KeysTest : OnTwoNodes(Users::class.java, Guarded::class.java, Names::class.java) {

    @JvmInline
    value class UserId(val value: Long)

    @JvmInline
    value class ShopId(val value: Long)

    sealed interface Owner {
        @JvmInline
        value class Person(val id: Long) : Owner

        @JvmInline
        value class Team(val id: Long) : Owner
    }

    sealed class Region(var visits: Int) {
        val label by lazy { "region" }

        object Europe : Region(0)
    }

    data class Token(val life: Duration, val grace: Duration?, val issued: Long = System.nanoTime())

    interface Repository<K, V> {
        fun find(key: K): V
    }

    @Component
    class Names : Repository<UserId, String> {
        @RateLimited(name = "names", rate = "2/1h", key = "#key")
        override fun find(key: UserId) = "user ${key.value}"
    }

    data class User(val id: UserId, val isActive: Boolean = true)

    sealed interface Filter {
        object All : Filter

        object None : Filter

        data class Named(val name: String) : Filter
    }

    data class Query(val text: String?, val page: Int = 0, val filter: Filter = Filter.All) {
        val words by lazy { text?.split(" ") }
    }

    @Component
    class Users {
        @Cached
        fun search(query: Query): Long = System.nanoTime()

        @Cached(name = "users")
        fun find(id: UserId): Long = System.nanoTime()

        @Cached(name = "users", key = "#id")
        suspend fun findSuspending(id: UserId): Long = System.nanoTime()

        @Cached(name = "users", each = "#ids")
        fun findAll(ids: List<UserId>): Map<UserId, Long> = ids.associateWith { System.nanoTime() }

        @Invalidates(name = "users", key = "#user.id", condition = "#user.isActive")
        fun save(user: User) = Unit

        @Cached(name = "names")
        fun nameOfUser(id: UserId): String = "user"

        @Cached(name = "names")
        fun nameOfShop(id: ShopId): String = "shop"

        @Cached(name = "names")
        fun nameOf(id: Any): String = if (id is Long) "number" else "loaded"

        @Cached
        fun describe(owner: Owner): String = "$owner"

        @Cached
        fun visit(region: Region): Int = ++region.visits

        @Cached(key = "#name", tags = ["#one", "'user:' + #one", "#more"])
        fun tagged(name: String, one: UserId?, more: List<UserId>): Long = System.nanoTime()

        @Cached(key = "1", ttlFrom = "#result.life.plus(#result.grace)")
        fun permit(): Token = Token(30.seconds, 10.seconds)

        @Cached(name = "next", unless = "#result == 0")
        suspend fun next(id: UserId): UserId = UserId(System.nanoTime())

        @RateLimited(name = "greet", rate = "1/1h", key = "#id", fallbackMethod = "busy")
        fun greet(id: UserId): String = "hello ${id.value}"

        @RateLimited(name = "later", rate = "0/s", fallbackMethod = "busyLater")
        suspend fun greetLater(id: UserId): String = "hello"

        @RateLimited(name = "inside", rate = "0/s", fallbackMethod = "busyInside")
        internal fun greetInside(id: UserId): String = "hello"

        fun busy(id: UserId, refusal: Decision): String = "${refusal.name()} refuses ${id.value}"

        suspend fun busyLater(id: UserId): String = "later, ${id.value}"

        internal fun busyInside(id: UserId): String = "inside, ${id.value}"
    }

    @Component
    @RateLimited(name = "guarded", rate = "0/s", fallbackMethod = "busy")
    class Guarded {
        fun greet(id: UserId): String = "hello"

        fun busy(id: UserId): String = "busy ${id.value}"
    }

    private val users get() = a.get(Users::class.java)
    private val other get() = b.get(Users::class.java)

    @Test
    fun equalDataClassesAreOneKeyAndOthersAreNot() {
        fun queries() = listOf(
            Query("tea"),
            Query("tea", 1),
            Query(null),
            Query("null"),
            Query("tea", filter = Filter.None),
            Query("tea", filter = Filter.Named("green")),
        )

        val loaded = queries().map(users::search)

        assertThat(loaded).doesNotHaveDuplicates()
        assertThat(queries().onEach { it.words }.map(other::search)).isEqualTo(loaded)
    }

    @Test
    fun aValueClassIsOneKeyAsAParameterAnElementOrAnObject(): Unit = runBlocking {
        val loaded = users.find(UserId(7))

        assertThat(other.findSuspending(UserId(7))).isEqualTo(loaded)
        assertThat(other.findAll(listOf(UserId(7), UserId(8)))).containsEntry(UserId(7), loaded).hasSize(2)
        assertThat(b.get(Caches::class.java).get("users", Long::class.javaObjectType).getIfPresent(UserId(7)))
            .contains(loaded)
    }

    @Test
    fun anExpressionReadsAPropertyOfAValueClass() {
        val loaded = users.find(UserId(7))

        users.save(User(UserId(7), isActive = false))
        assertThat(users.find(UserId(7))).isEqualTo(loaded)
        users.save(User(UserId(7)))
        assertThat(users.find(UserId(7))).isNotEqualTo(loaded)
    }

    @Test
    fun valueClassesOfOneInterfaceAreDifferentKeys() {
        assertThat(
            listOf(Owner.Person(7), Owner.Team(7)).map(users::describe),
        ).containsExactly("Person(id=7)", "Team(id=7)")
    }

    @Test
    fun twoValueClassesOverOneNumberHaveAnEntryEach() {
        assertThat(listOf(users.nameOfUser(UserId(7)), users.nameOfShop(ShopId(7)), users.nameOf(7L)))
            .containsExactly("user", "shop", "number")
        assertThat(listOf(UserId(7), ShopId(7)).map(other::nameOf)).containsExactly("user", "shop")
    }

    @Test
    fun anObjectIsOneKeyWhateverItsFieldsHold() {
        assertThat(users.visit(Region.Europe)).isEqualTo(users.visit(Region.Europe))
    }

    @ParameterizedTest
    @ValueSource(strings = ["7", "user:7", "8"])
    fun aBoxedValueClassIsTheTagThatItWraps(tag: String) {
        fun read() = users.tagged("a", UserId(7), listOf(UserId(8)))
        val loaded = read()
        assertThat(read()).isEqualTo(loaded)

        a.get(Caches::class.java).invalidateTag(tag)

        assertThat(read()).isNotEqualTo(loaded)
    }

    @Test
    fun aKotlinDurationIsJavasInAnExpression() {
        users.permit()

        val life = TestRedis.single().commands().pttl("${a.prefix()}:c:userspermit:1")
        assertThat(life).`as`("40 s, less jitter").isBetween(30_000, 40_000)
    }

    @Test
    fun aCallThroughAGenericInterfaceIsLimitedWithTheDirectOnes() {
        val direct = a.get(Names::class.java)
        val generic: Repository<UserId, String> = direct

        assertThat(listOf(generic.find(UserId(7)), direct.find(UserId(7)))).containsOnly("user 7")

        assertThrows<RateLimitExceededException> { generic.find(UserId(7)) }
    }

    @Test
    fun aSuspendFunctionMayReturnAValueClassOfANumber(): Unit = runBlocking {
        assertThat(listOf(users, users, other).map { it.next(UserId(1)).value }.distinct()).hasSize(1)
    }

    @Test
    fun aFallbackIsFoundByItsNameInTheSource(): Unit = runBlocking {
        assertThat(List(2) { users.greet(UserId(7)) }).containsExactly("hello 7", "greet refuses 7")
        assertThat(users.greetLater(UserId(7))).isEqualTo("later, 7")
        assertThat(users.greetInside(UserId(7))).isEqualTo("inside, 7")
    }

    @Test
    fun aClassesLimitDoesNotCoverItsFallback() {
        val guarded = a.get(Guarded::class.java)

        assertThat(listOf(guarded.greet(UserId(7)), guarded.busy(UserId(8)))).containsExactly("busy 7", "busy 8")
    }
}
