package dev.weir.kotlin

import dev.weir.cache.Cached
import dev.weir.cache.Invalidates
import dev.weir.limit.RateLimitExceededException
import dev.weir.limit.RateLimited
import dev.weir.limit.RateLimiters
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.collect
import kotlinx.coroutines.flow.emptyFlow
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.take
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.springframework.stereotype.Component
import java.io.IOException

@Tag("redis")
class FlowTest : OnTwoNodes(Feeds::class.java) {

    @Component
    class Feeds {
        @RateLimited(rate = "1/1h")
        fun <T> hourly(source: Flow<T>): Flow<T> = source

        @RateLimited(rate = "1/1h", fallbackMethod = "stale")
        suspend fun suspending(): Flow<String> = flowOf("fresh").also { yield() }

        @RateLimited(rate = "1/1h", fallbackMethod = "stale")
        fun withFallback(): Flow<String> = flowOf("fresh")

        @RateLimited(concurrent = "1")
        fun oneAtATime(source: Flow<Int>): Flow<Int> = source

        @RateLimited(name = "tokens", rate = "100/1d", finalCost = "#result")
        fun metered(): Flow<Int> = flowOf(10, 30)

        @Cached(name = "rows")
        fun row(): Long = System.nanoTime()

        @Invalidates(name = "rows", all = true)
        fun import(rows: Flow<Int>): Flow<Int> = rows

        private fun stale() = flowOf("stale")
    }

    private val feeds get() = a.get(Feeds::class.java)

    @Test
    fun eachCollectionIsChargedAndTheCallIsNot(): Unit = runBlocking {
        var runs = 0
        feeds.hourly(emptyFlow<Int>())
        val feed = feeds.hourly(flow { emit(++runs) })

        assertThat(feed.toList()).containsExactly(1)
        repeat(2) { assertThrows<RateLimitExceededException> { feed.collect() } }
        assertThat(runs).isEqualTo(1)
    }

    @Test
    fun aFallbackAnswersARefusedCollection(): Unit = runBlocking {
        for (feed in listOf(feeds.withFallback(), feeds.suspending())) {
            assertThat(List(3) { feed.first() }).containsExactly("fresh", "stale", "stale")
        }
    }

    @Test
    fun itRunsInItsCollectorsContext(): Unit = runBlocking(CoroutineName("reader")) {
        val feed = feeds.hourly(flow { emit(currentCoroutineContext()[CoroutineName]?.name to Thread.currentThread()) })

        assertThat(feed.first()).isEqualTo("reader" to Thread.currentThread())
    }

    @Test
    fun nullsPassAndAnErrorFollowsTheElements(): Unit = runBlocking {
        val seen = mutableListOf<String?>()
        val failing = flow {
            listOf("a", null, "b").forEach { emit(it) }
            throw IOException()
        }

        assertThrows<IOException> { feeds.hourly(failing).toList(seen) }

        assertThat(seen).containsExactly("a", null, "b")
    }

    @Test
    fun itRunsAtMostOneElementAheadOfItsCollector(): Unit = runBlocking {
        var made = 0

        feeds.hourly(flow { while (true) emit(++made) }).take(5).collect { seen ->
            repeat(20) { yield() }
            assertThat(made).isBetween(seen, seen + 1)
        }
    }

    @Test
    fun aPermitLastsAsLongAsTheCollection(): Unit = runBlocking {
        val work = Work(stopsAtOnce = false)
        val reader = launch { feeds.oneAtATime(flow { work.untilCancelled() }).collect() }
        work.started.await()
        val other = feeds.oneAtATime(flowOf(1))

        reader.cancelAndJoin()
        work.cancelled.await()
        repeat(20) { assertThrows<RateLimitExceededException> { other.collect() } }

        work.mayStop.complete(Unit)
        eventually { runCatching { other.collect() }.isSuccess }
    }

    @Test
    fun theFinalCostSeesTheLastElement(): Unit = runBlocking {
        feeds.metered().collect()

        assertThat(b.get(RateLimiters::class.java).get("tokens").tryAcquire(null, 0).remaining()).isEqualTo(70)
    }

    @Test
    fun anInvalidationFollowsTheLastElement(): Unit = runBlocking {
        val before = feeds.row()

        feeds.import(flow { assertThat(feeds.row()).isEqualTo(before) }).collect()

        assertThat(feeds.row()).isNotEqualTo(before)
    }
}
