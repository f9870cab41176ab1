package dev.weir.kotlin

import dev.weir.cache.Cached
import dev.weir.cache.Invalidates
import dev.weir.limit.Decision
import dev.weir.limit.RateLimitExceededException
import dev.weir.limit.RateLimited
import dev.weir.limit.RateLimiters
import dev.weir.testing.App
import dev.weir.testing.Relay
import dev.weir.testing.TestRedis
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.CoroutineStart.UNDISPATCHED
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.springframework.cache.annotation.CacheEvict
import org.springframework.cache.annotation.CachePut
import org.springframework.cache.annotation.Cacheable
import org.springframework.cache.annotation.EnableCaching
import org.springframework.stereotype.Component
import java.io.IOException

/** `runBlocking` has one thread, so a test would hang if a call blocked it. */
@Tag("redis")
class SuspendTest : OnTwoNodes(Shop::class.java, Names::class.java) {

    data class Product(val id: Long, val name: String)

    @Component
    class Shop {
        @RateLimited(rate = "2/1h", key = "#user")
        suspend fun limited(user: String, body: suspend () -> String?): String? = body()

        @RateLimited(name = "exports", concurrent = "1")
        suspend fun export(body: suspend () -> Unit) = body()

        @RateLimited(name = "tokens", rate = "100/1d", finalCost = "#error == null ? #result : 0")
        suspend fun complete(body: suspend () -> Int): Int = body()

        @RateLimited(name = "paced", rate = "1/1m", maxWait = "5m")
        suspend fun paced(body: suspend () -> Unit) = body()

        @Cached(name = "products", key = "#id")
        suspend fun find(id: Long, load: suspend () -> Product?): Product? = load()

        @Cached(name = "products", key = "#id")
        fun findBlocking(id: Long): Product? = null

        @Cached(name = "products", each = "#ids")
        suspend fun findAll(ids: List<Long>): Map<Long, Product> = ids.associateWith { Product(it, "of $ids") }

        @Invalidates(name = "products", key = "#id")
        suspend fun remove(id: Long, write: suspend () -> Unit) = write()

        @Invalidates(name = "products", key = "#result.id")
        suspend fun save(product: Product): Product = product.also { yield() }

        @Cached(key = "1", refreshAfter = "1ms", refresh = "background")
        suspend fun refreshed(load: suspend () -> Int): Int = load()

        @Cached(key = "1", ttl = "50ms", staleIfError = "1h")
        suspend fun quote(load: suspend () -> Int): Int = load()

        @Cached(name = "searches")
        suspend fun search(text: String, page: Int = 0): Long = System.nanoTime()

        @Invalidates(name = "searches")
        fun forget(text: String, page: Int) = Unit

        @Cached
        suspend fun everything(): Long = System.nanoTime()

        @RateLimited(rate = "3/1h")
        @Cached(key = "#id")
        suspend fun both(id: Long, load: suspend () -> String): String = load()

        @RateLimited(rate = "0/s", fallbackMethod = "suspendingBusy")
        suspend fun withSuspendingFallback(id: Long): String = "ran"

        @RateLimited(rate = "0/s", fallbackMethod = "plainBusy")
        suspend fun withPlainFallback(id: Long): Int = 0

        @RateLimited(rate = "0/s", fallbackMethod = "ignore")
        suspend fun withNoResult(ran: MutableList<String>) {
            ran += "method"
        }

        private suspend fun suspendingBusy(id: Long, refusal: Decision): String {
            yield()
            return "$id ${refusal.allowed()} ${currentCoroutineContext()[CoroutineName]?.name}"
        }

        private fun plainBusy(id: Long): Int = -id.toInt()

        private fun ignore(ran: MutableList<String>) {
            ran += "fallback"
        }
    }

    interface Lookup<T> {
        @Cached(name = "names", key = "#id")
        suspend fun find(id: Long): T
    }

    @Component
    class Names : Lookup<List<String>> {
        override suspend fun find(id: Long) = listOf("at ${System.nanoTime()}")
    }

    @Component
    @EnableCaching
    class Legacy {
        @Cacheable("legacy")
        suspend fun find(id: Long): Product = Product(id, "at ${System.nanoTime()}").also { yield() }

        @Invalidates(name = "legacy")
        suspend fun remove(id: Long) = yield()

        @Cacheable("rows", key = "#id")
        suspend fun row(id: Long, load: suspend () -> String?): String? = load()

        @Cacheable("rows", key = "#id", sync = true)
        suspend fun rowSynced(id: Long, load: suspend () -> String?): String? = load()

        @CacheEvict("rows", key = "#id")
        suspend fun write(id: Long, work: suspend () -> Unit) = work()

        @Cacheable("rows", key = "#id")
        suspend fun rows(id: Long, load: suspend () -> String): Flow<String> = flowOf(load(), "last")

        @CachePut("rows", key = "#id")
        suspend fun put(id: Long, row: String): String = row.also { yield() }
    }

    private val shop get() = a.get(Shop::class.java)
    private val other get() = b.get(Shop::class.java)
    private val kettle = Product(1, "kettle")

    private suspend fun where() = "${currentCoroutineContext()[CoroutineName]?.name} on ${Thread.currentThread().id}"

    @Test
    fun aLimitCountsCallsOnAllNodes(): Unit = runBlocking {
        assertThat(shop.limited("ann") { "one" }).isEqualTo("one")
        assertThat(other.limited("ann") { null }).isNull()

        assertThrows<RateLimitExceededException> { shop.limited("ann") { error("ran") } }
        assertThat(shop.limited("bo") { "own" }).isEqualTo("own")
    }

    @Test
    fun theFunctionAndItsCallerStayInTheCallersContext(): Unit = runBlocking(CoroutineName("order-7")) {
        val here = where()

        assertThat(shop.limited("ann") { where() }).isEqualTo(here)
        assertThat(shop.find(1) { Product(1, where()) }?.name).isEqualTo(here)
        assertThat(shop.both(1) { where() }).isEqualTo(here)
        shop.remove(1) { assertThat(where()).isEqualTo(here) }
        assertThat(where()).isEqualTo(here).startsWith("order-7")
    }

    @Test
    fun noThreadWaitsForRedis(): Unit = runBlocking {
        Relay.to(TestRedis.single()).use { relay ->
            App.on(relay).with(Shop::class.java).start().use { app ->
                val slow = app.get(Shop::class.java)
                relay.freeze()

                val calls = listOf(
                    async(start = UNDISPATCHED) { slow.limited("ann") { "ran" } },
                    async(start = UNDISPATCHED) { slow.find(1) { kettle } },
                    async(start = UNDISPATCHED) { slow.save(Product(2, "pan")).name },
                )
                repeat(10) { yield() }
                assertThat(calls).noneMatch { it.isCompleted }

                relay.restore()
                assertThat(calls.awaitAll()).containsExactly("ran", kettle, "pan")
            }
        }
    }

    @Test
    fun anExceptionReachesTheCallerAsItIsAndIsNotCached(): Unit = runBlocking {
        assertThrows<IOException> { shop.limited("ann") { throw IOException() } }
        assertThrows<IOException> { shop.find(1) { throw IOException() } }

        assertThat(shop.find(1) { kettle }).isEqualTo(kettle)
    }

    @Test
    fun theFinalCostSeesTheResult(): Unit = runBlocking {
        shop.complete { 30.also { yield() } }
        assertThrows<IOException> { shop.complete { throw IOException() } }

        assertThat(b.get(RateLimiters::class.java).get("tokens").tryAcquire(null, 0).remaining()).isEqualTo(70)
    }

    @Test
    fun aPermitIsHeldUntilACancelledFunctionHasStopped(): Unit = runBlocking {
        val work = Work(stopsAtOnce = false)
        val export = launch { shop.export { work.untilCancelled() } }
        work.started.await()

        export.cancelAndJoin()
        work.cancelled.await()
        repeat(20) { assertThrows<RateLimitExceededException> { shop.export {} } }

        work.mayStop.complete(Unit)
        eventually { runCatching { other.export {} }.isSuccess }
    }

    @Test
    fun aCancelledWaitEndsAtOnceAndDoesNotRun(): Unit = runBlocking {
        shop.paced {}
        var ran = false

        val waited = runCatching { withTimeout(100) { shop.paced { ran = true } } }

        assertThat(waited.exceptionOrNull()).hasMessageContaining("Timed out")
        assertThat(ran).isFalse()
    }

    @Test
    fun aValueAndANullAreHitsOnEveryNodeAndForAPlainFunction(): Unit = runBlocking {
        shop.find(1) { kettle }
        shop.find(2) { null }

        for (node in listOf(shop, other, other)) {
            assertThat(node.find(1) { error("loaded") }).isEqualTo(kettle)
            assertThat(node.find(2) { error("loaded") }).isNull()
        }
        assertThat(other.findBlocking(1)).isEqualTo(kettle)
    }

    @Test
    fun theContinuationIsNoPartOfAKey(): Unit = runBlocking {
        val first = shop.search("tea")

        assertThat(async { other.search("tea", 0) }.await()).isEqualTo(first)
        assertThat(shop.search("tea", 1)).isNotEqualTo(first)
        assertThat(async { other.everything() }.await()).isEqualTo(shop.everything())

        shop.forget("tea", 0)
        assertThat(shop.search("tea")).isNotEqualTo(first)
    }

    @Test
    fun aCrowdSharesOneLoad(): Unit = runBlocking {
        val loaded = CompletableDeferred<Product>()
        var loads = 0

        val crowd = List(200) {
            async(start = UNDISPATCHED) {
                (
                    if (it % 2 ==
                        0
                    ) {
                        shop
                    } else {
                        other
                    }
                    ).find(1) { loaded.also { loads++ }.await() }
            }
        }
        loaded.complete(kettle)

        assertThat(crowd.awaitAll()).containsOnly(kettle)
        assertThat(loads).isEqualTo(1)
    }

    @Test
    fun aCancelledLoadEndsAndLeavesTheKeyToThoseWhoWaited(): Unit = runBlocking {
        val work = Work()
        val first = launch { shop.find(1) { work.untilCancelled() } }
        work.started.await()
        val second = async(start = UNDISPATCHED) { shop.find(1) { kettle } }

        first.cancelAndJoin()

        work.cancelled.await()
        assertThat(second.await()).isEqualTo(kettle)
    }

    @Test
    fun anInvalidationFollowsTheWriteAndBeatsASlowLoad(): Unit = runBlocking {
        val reading = CompletableDeferred<Unit>()
        val read = CompletableDeferred<Product>()
        val slow = async { shop.find(1) { read.also { reading.complete(Unit) }.await() } }
        reading.await()

        other.save(Product(1, "new"))
        read.complete(kettle)

        assertThat(slow.await()).isEqualTo(kettle)
        assertThat(other.find(1) { Product(1, "new") }?.name).isEqualTo("new")
    }

    @Test
    fun aCancelledWriteInvalidatesOnceItHasStopped(): Unit = runBlocking {
        val work = Work(stopsAtOnce = false)
        val write = launch { shop.remove(1) { work.untilCancelled() } }
        work.started.await()
        write.cancelAndJoin()
        work.cancelled.await()
        repeat(20) { shop.find(1) { kettle } }

        work.mayStop.complete(Unit)

        eventually { shop.find(1) { Product(1, "new") }?.name == "new" }
    }

    @Test
    fun aFunctionsOwnTimeoutIsAFailureThatAStaleValueAnswers(): Unit = runBlocking {
        shop.quote { 1 }
        var reloaded = false
        val timingOut: suspend () -> Int = {
            reloaded = true
            withTimeout(1) { Work().untilCancelled() }
        }

        eventually {
            assertThat(shop.quote(timingOut)).isEqualTo(1)
            reloaded
        }
    }

    @Test
    fun aBackgroundRefreshOutlivesTheCoroutineThatStartedIt() {
        val callerEnded = CompletableDeferred<Unit>()
        val refreshing = CompletableDeferred<Unit>()
        val reload: suspend () -> Int = {
            refreshing.complete(Unit)
            callerEnded.await()
            2
        }
        runBlocking { shop.refreshed { 1 } }
        TestRedis.until { runBlocking { shop.refreshed(reload) } == 1 && refreshing.isCompleted }

        callerEnded.complete(Unit)

        TestRedis.until { runBlocking { other.refreshed { Work().untilCancelled() } } == 2 }
    }

    @Test
    fun aBatchLoadsOnlyWhatIsMissing(): Unit = runBlocking {
        shop.find(1) { kettle }

        assertThat(other.findAll(listOf(1, 2))).isEqualTo(mapOf(1L to kettle, 2L to Product(2, "of [2]")))
    }

    @Test
    fun anInterfacesFunctionIsCachedWithItsTypeArgument(): Unit = runBlocking {
        assertThat(a.get(Names::class.java).find(1)).isEqualTo(b.get(Names::class.java).find(1))
    }

    @Test
    fun aFallbackMaySuspendOrNot(): Unit = runBlocking(CoroutineName("order-7")) {
        assertThat(shop.withSuspendingFallback(7)).isEqualTo("7 false order-7")
        assertThat(shop.withPlainFallback(7)).isEqualTo(-7)
        assertThat(mutableListOf<String>().also { shop.withNoResult(it) }).containsExactly("fallback")
    }

    @Test
    fun springsAnnotationSharesTheCache(): Unit = runBlocking {
        App.on(TestRedis.single()).with(Legacy::class.java).properties("weir.spring-cache.enabled=true").start().use {
            val legacy = it.get(Legacy::class.java)
            val first = legacy.find(1)
            assertThat(legacy.find(1)).isEqualTo(first)

            legacy.remove(1)

            assertThat(legacy.find(1)).isNotEqualTo(first)
        }
    }

    @Test
    fun springsAnnotationsKeepThePromisesThoughTheFunctionChangesThreads(): Unit = runBlocking {
        App.on(TestRedis.single()).with(Legacy::class.java).properties("weir.spring-cache.enabled=true").start().use {
            val legacy = it.get(Legacy::class.java)
            for ((id, row) in listOf(1L to legacy::row, 2L to legacy::rowSynced)) {
                row(id) { withContext(Dispatchers.IO) { "old".also { legacy.write(id) {} } } }
                assertThat(listOf(row(id) { "new" }, row(id) { "again" })).containsOnly("new")

                assertThrows<IOException> { legacy.write(id) { throw IOException() } }
                assertThat(listOf(row(id) { null }, row(id) { "again" })).containsOnlyNulls()

                legacy.put(id, "put")
                assertThat(row(id) { "loaded" }).isEqualTo("put")
            }

            legacy.rows(3) { withContext(Dispatchers.IO) { "old".also { legacy.write(3) {} } } }.toList()
            assertThat(legacy.rows(3) { "new" }.toList()).containsExactly("new", "last")
            assertThat(legacy.rows(3) { "again" }.toList()).containsExactly("new", "last")
        }
    }
}
