package dev.weir.web

import dev.weir.cache.Cached
import dev.weir.limit.RateLimited
import io.micrometer.context.ContextRegistry
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.BeforeAll
import org.junit.jupiter.api.Nested
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource
import org.springframework.boot.WebApplicationType
import org.springframework.stereotype.Component
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.RestController
import java.net.http.HttpResponse
import java.util.UUID
import java.util.concurrent.LinkedBlockingQueue
import kotlin.coroutines.CoroutineContext

/** `caller`, headers and refusals for coroutines, on both web stacks. */
class CoroutineHandlersTest {

    @Component
    class Service {
        @RateLimited(rate = "1/1h", key = "caller.header('Org')")
        suspend fun limited(): String = "ok"

        @RateLimited(rate = "1/1h", key = "caller.header('Org')")
        fun feed(): Flow<String> = flowOf("ok")

        @Cached(key = "caller.name")
        suspend fun profile(): String = UUID.randomUUID().toString()
    }

    @RestController
    class Handlers(private val service: Service) {
        @RateLimited(rate = "1/1h", key = "caller.header('Org')")
        @GetMapping("/suspend")
        suspend fun limited(): String = "ok".also { delay(1) }

        @RateLimited(rate = "1/1h", key = "caller.header('Org')")
        @GetMapping("/flow")
        fun feed(): Flow<String> = flowOf("ok")

        @GetMapping("/service")
        suspend fun later(): String = withContext(Dispatchers.IO) { service.limited() }

        @GetMapping("/service-flow")
        suspend fun laterFeed(): List<String> = withContext(Dispatchers.IO) { service.feed().toList() }

        @GetMapping("/suspend-flow")
        suspend fun suspendingFeed(): Flow<String> = withContext(Dispatchers.IO) { flowOf(service.limited()) }

        val contexts = LinkedBlockingQueue<CoroutineContext>()

        @GetMapping("/keep")
        suspend fun keepContext(): String = "ok".also { contexts += currentCoroutineContext().minusKey(Job) }

        @GetMapping("/me")
        suspend fun me(): String = withContext(Dispatchers.IO) { service.profile() }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract class Contract(type: WebApplicationType, vararg setUp: Class<*>) {
        private val server = WebServer(
            WebServer.builder(type, Service::class.java, Handlers::class.java, *setUp)
                .properties("weir.limits.login.rate=100/s")
                .run(),
        )

        /** With Spring 7.1 and coroutines 1.11, any handler's `Flow` that suspends leaves an observation's scope open. */
        @BeforeAll
        fun keepObservationsOutOfCoroutines() {
            ContextRegistry.getInstance().removeThreadLocalAccessor(ObservationThreadLocalAccessor.KEY)
        }

        @AfterAll
        fun stop() {
            server.close()
            ContextRegistry.getInstance().registerThreadLocalAccessor(ObservationThreadLocalAccessor.getInstance())
        }

        protected fun get(path: String, vararg headers: String): HttpResponse<String> = server.get(path, *headers)

        protected fun <T : Any> bean(type: Class<T>): T = server.context().getBean(type)

        @ParameterizedTest
        @ValueSource(strings = ["/suspend", "/flow", "/service", "/service-flow", "/suspend-flow"])
        fun eachCallerHasItsOwnLimit(path: String) {
            val (first, second, other) = listOf("a", "a", "b").map { get(path, "Org", path + it) }

            assertThat(listOf(first, second, other).map { it.statusCode() }).containsExactly(200, 429, 200)
            assertThat(first.body()).contains("ok")
            assertThat(first.headers().firstValue("RateLimit").orElseThrow()).contains("r=0")
            assertThat(second.headers().firstValue("Retry-After")).contains("3600")
        }

        @Test
        fun theCallersIdentityIsKnownOnAnotherThread() {
            val (ann, again, bo) = listOf("ann", "ann", "bo")
                .map { get("/me", "Authorization", WebServer.basic(it, "secret")) }
                .onEach { assertThat(it.statusCode()).isEqualTo(200) }
                .map { it.body() }

            assertThat(ann).isEqualTo(again).isNotEqualTo(bo)
        }
    }

    @Nested
    inner class OnTomcat : Contract(WebApplicationType.SERVLET, TomcatTest.Security::class.java) {
        @Test
        fun workThatOutlivesItsRequestHasNoCaller() {
            get("/keep", "Org", "gone")

            assertThatThrownBy {
                runBlocking(bean(Handlers::class.java).contexts.take()) {
                    bean(Service::class.java).limited()
                }
            }.hasMessageContaining("is not part of an HTTP request")
        }
    }

    @Nested
    inner class OnNetty : Contract(WebApplicationType.REACTIVE, NettyServer::class.java, NettyTest.Security::class.java)
}
