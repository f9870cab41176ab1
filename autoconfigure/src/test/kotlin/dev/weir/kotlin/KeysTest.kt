package dev.weir.kotlin

import dev.weir.cache.Cached
import dev.weir.cache.Caches
import dev.weir.cache.Invalidates
import dev.weir.limit.Decision
import dev.weir.limit.RateLimited
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.springframework.stereotype.Component

/** Kotlin's classes as keys, and the functions whose compiled names they change. */
@Tag("redis")
class KeysTest : OnTwoNodes(Users::class.java, Guarded::class.java) {

    @JvmInline
    value class UserId(val value: Long)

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

        @Cached(name = "next")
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
