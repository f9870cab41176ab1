package dev.weir.kotlin

import dev.weir.cache.Cached
import dev.weir.cache.Invalidates
import dev.weir.limit.RateLimited
import dev.weir.testing.App
import dev.weir.testing.TestRedis
import kotlinx.coroutines.asContextElement
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.springframework.stereotype.Component

/** A tenant in a thread-local of the coroutine's context is seen by keys and scopes, with no `TaskDecorator`. */
@Tag("redis")
class CoroutineContextTest {

    @Component("tenant")
    class Tenant {
        val current = ThreadLocal<String>()

        fun name(): String? = current.get()
    }

    @Component
    class Reports(private val tenant: Tenant) {
        @RateLimited(rate = "1000/s")
        @Cached(name = "keyed", key = "{@tenant.name(), #id}")
        suspend fun keyed(id: Int): String = "${tenant.name()} at ${System.nanoTime()}"

        @RateLimited(rate = "1000/s")
        @Cached(name = "scoped")
        suspend fun scoped(id: Int): String = "${tenant.name()} at ${System.nanoTime()}"

        @Invalidates(name = "keyed", key = "{@tenant.name(), #id}")
        suspend fun save(id: Int) = yield()

        @RateLimited(rate = "1000/s")
        fun feed(): Flow<String?> = flowOf(tenant.name())
    }

    private val app = App.on(TestRedis.single())
        .with(Tenant::class.java, Reports::class.java)
        .properties("weir.caches.scoped.scope=@tenant.name()")
        .start()
    private val reports = app.get(Reports::class.java)

    @AfterEach
    fun stop() = app.close()

    private fun <T> of(tenant: String, call: suspend () -> T): T =
        runBlocking(app.get(Tenant::class.java).current.asContextElement(tenant)) { call() }

    @Test
    fun tenantsShareNoEntryBehindALimit() {
        repeat(20) { id ->
            for (tenant in listOf("acme", "globex")) {
                assertThat(
                    of(tenant) {
                        listOf(reports.keyed(id), reports.scoped(id))
                    },
                ).allMatch { it.startsWith(tenant) }
            }
        }
    }

    @Test
    fun anInvalidationFindsItsTenantsEntry() {
        val (acme, globex) = listOf("acme", "globex").map { of(it) { reports.keyed(1) } }

        of("acme") { reports.save(1) }

        assertThat(of("acme") { reports.keyed(1) }).isNotEqualTo(acme)
        assertThat(of("globex") { reports.keyed(1) }).isEqualTo(globex)
    }

    @Test
    fun theFunctionThatMakesAFlowSeesItToo() {
        assertThat(List(20) { of("acme") { reports.feed().first() } }).containsOnly("acme")
    }
}
