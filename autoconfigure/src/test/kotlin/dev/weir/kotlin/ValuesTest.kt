package dev.weir.kotlin

import dev.weir.cache.Cached
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.springframework.stereotype.Component
import java.time.DayOfWeek
import kotlin.time.Duration
import kotlin.time.Duration.Companion.seconds

/** What one node stores is a hit on another, and equals the miss. */
@Tag("redis")
class ValuesTest : OnTwoNodes(Store::class.java) {

    sealed interface Stock {
        object Unknown : Stock

        data object SoldOut : Stock

        data class Left(val count: Int) : Stock
    }

    sealed class Outcome(val notes: MutableList<String>) {
        object Pending : Outcome(mutableListOf("pending"))
    }

    @JvmInline
    value class Sku(val text: String)

    data class Order(val lines: List<Int>, val next: Order? = null) {
        val total by lazy { lines.sum() }
        val first by lazy(LazyThreadSafetyMode.NONE) { lines.first() }
        val view by lazy(LazyThreadSafetyMode.PUBLICATION) { View(this) }
    }

    class View(val order: Order)

    data class Endless(val number: Int) {
        val next by lazy { Endless(number + 1) }
    }

    data class Everything(
        val sku: Sku = Sku("a"),
        val skus: List<Sku> = listOf(Sku("b")),
        val wait: Duration = 3.seconds,
        val maybe: Duration? = 4.seconds,
        val range: IntRange = 1..5,
        val unsigned: UInt? = 7u,
        val pair: Pair<String, Long> = "a" to 1,
        val empty: Map<String, Set<String>> = mapOf("none" to emptySet()),
        val built: List<String> = buildList { add("a") },
        val builtMap: Map<String, Int> = buildMap { put("a", 1) },
        val builtSet: Set<String> = buildSet { add("a") },
        val days: List<DayOfWeek> = DayOfWeek.entries,
        val stock: List<Stock> = listOf(Stock.Unknown, Stock.SoldOut, Stock.Left(1)),
    )

    @Component
    class Store {
        @Cached(name = "stock", key = "#id")
        fun stock(id: Int, load: () -> Stock): Stock = load()

        @Cached(name = "stocks", key = "1")
        fun stocks(load: () -> List<Stock>): List<Stock> = load()

        @Cached(name = "stocks", key = "1")
        suspend fun stocksSuspending(load: () -> List<Stock>): List<Stock> = load()

        @Cached(name = "outcome", key = "1")
        fun outcome(load: () -> Outcome): Outcome = load()

        @Cached(name = "order", key = "1")
        fun order(load: () -> Order): Order = load()

        @Cached(name = "everything", key = "1")
        fun everything(load: () -> Everything): Everything = load()

        @Cached(name = "any", key = "#id")
        fun any(id: Int, load: () -> Any): Any = load()
    }

    private val first get() = a.get(Store::class.java)
    private val second get() = b.get(Store::class.java)
    private val hit: () -> Nothing = { error("was a miss") }

    @Test
    fun anObjectComesBackAsTheSameInstance() {
        listOf(Stock.Unknown, Stock.SoldOut).forEachIndexed { id, stock ->
            first.stock(id) { stock }
            first.any(id) { stock }

            for (node in listOf(first, second, second)) {
                assertThat(node.stock(id, hit)).isSameAs(stock)
                assertThat(node.any(id, hit)).isSameAs(stock)
            }
        }
        first.outcome { Outcome.Pending }
        assertThat(second.outcome(hit)).isSameAs(Outcome.Pending)
    }

    @Test
    fun aSuspendFunctionSharesAListOfAnOpenTypeWithAPlainOne(): Unit = runBlocking {
        first.stocks { listOf(Stock.Unknown, Stock.Left(2)) }

        assertThat(second.stocksSuspending(hit)).containsExactly(Stock.Unknown, Stock.Left(2))
    }

    @Test
    fun aLazyPropertyHasItsValueOnAHit() {
        first.order { Order(listOf(2, 3), Order(listOf(7))) }

        for (node in listOf(first, second, second)) {
            val order = node.order(hit)
            assertThat(listOf(order.total, order.first, order.next?.total)).containsExactly(5, 2, 7)
            assertThat(order.view.order).isSameAs(order)
        }
    }

    @Test
    fun aLazyPropertyThatFailsOrNeverEndsLeavesTheValueUncached() {
        assertThat(first.order { Order(emptyList()) }.total).isZero()
        assertThat(first.order { Order(listOf(1)) }.total).isEqualTo(1)

        assertThat(first.any(1) { Endless(1) }).isEqualTo(Endless(1))
        assertThat(first.any(1) { "again" }).isEqualTo("again")
    }

    @Test
    fun theStandardLibrarysValuesAreCached() {
        first.everything { Everything() }
        first.any(1) { Everything() }

        assertThat(second.any(1, hit)).isEqualTo(Everything())
        assertThat(second.everything(hit)).isEqualTo(Everything())
    }

    @Test
    fun theyAreTrustedWhereNoDeclaredTypeNamesThem() {
        val values = listOf(1L..5L, 'a'..'c', 7uL, Triple(1, 2, 3))
        first.any(1) { values }

        assertThat(second.any(1, hit)).isEqualTo(values)
    }
}
