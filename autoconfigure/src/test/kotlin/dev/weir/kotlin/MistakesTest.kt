package dev.weir.kotlin

import dev.weir.cache.Cached
import dev.weir.limit.RateLimited
import dev.weir.testing.App
import dev.weir.testing.ChildJvm
import dev.weir.testing.TestRedis
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.Timeout
import org.springframework.core.SpringVersion
import org.springframework.stereotype.Component
import java.io.ByteArrayOutputStream
import java.io.File
import java.io.PrintStream

class MistakesTest {

    class Closed {
        @RateLimited(rate = "1/s")
        fun call() = Unit
    }

    @Component
    class Wrong {
        @Cached
        suspend fun nothing(id: Long) = Unit

        @Cached
        fun stream(): Flow<Int> = flowOf(1)

        @RateLimited(rate = "1/s", key = "#p1")
        suspend fun continuation(id: Long) = Unit

        @RateLimited(rate = "1/s", fallbackMethod = "suspending")
        fun plain(): Any = ""

        suspend fun suspending(): Any = ""
    }

    @JvmInline
    value class Email(val text: String)

    @Component
    class Emails {
        @Cached
        suspend fun find(): Email = Email("at ${System.nanoTime()}")
    }

    @Component
    class Limited {
        @RateLimited(rate = "1/s")
        suspend fun call() = Unit

        @RateLimited(rate = "1/s")
        fun stream(): Flow<Int> = flowOf(1)
    }

    /** Says in one line what a start-up logs and throws. */
    object StartUp {
        @JvmStatic
        fun main(args: Array<String>) {
            val out = System.out
            val log = ByteArrayOutputStream()
            System.setOut(PrintStream(log))
            val app = App.builder().properties("weir.redis.enabled=false").with(Limited::class.java)
            val failure = runCatching { app.start().close() }.exceptionOrNull()
            System.setOut(out)
            ChildJvm.say("$log $failure".replace('\n', ' '))
        }
    }

    private fun start(bean: Class<*>) = App.on(TestRedis.single()).with(bean).start()

    @Test
    fun aFinalClassIsToldOfOpenAndThePlugin() {
        assertThatThrownBy {
            start(Closed::class.java)
        }.hasMessageContainingAll("Closed.call()", "'open'", "kotlin-spring")
    }

    @Test
    fun aMistakeNamesTheFunctionAsItWasWritten() {
        assertThatThrownBy { start(Wrong::class.java) }.hasMessageContainingAll(
            "Wrong.nothing(long): @Cached needs a method that returns a value",
            "Wrong.stream(): @Cached does not take a Flux or another stream",
            "which is not a parameter. Use one of #id",
            "fallbackMethod 'suspending' was not found",
        )
    }

    @Test
    fun aValueClassOfAnObjectIsReturnedWhereSpringCanAndStopsStartUpElsewhere(): Unit = runBlocking {
        if (SpringVersion.getVersion()!!.startsWith("6.")) {
            assertThatThrownBy { start(Emails::class.java) }.hasMessageContainingAll("Emails.find()", "a data class")
        } else {
            start(Emails::class.java).use { app ->
                assertThat(List(3) { app.get(Emails::class.java).find().text }.distinct()).hasSize(1)
            }
        }
    }

    @Test
    @Timeout(60)
    fun aMissingLibraryIsNamed() {
        val classPath = System.getProperty("java.class.path")
            .split(File.pathSeparator)
            .filterNot { "kotlinx-coroutines-react" in it || "kotlin-reflect" in it }
            .joinToString(File.pathSeparator)

        ChildJvm(classPath, "256m", StartUp::class.java).use {
            assertThat(it.hear())
                .containsPattern("Limited.call\\(\\): [^-]*kotlinx-coroutines-reactor and \\S*kotlin-reflect")
                .containsPattern("Limited.stream\\(\\): a limit charges each collection[^-]*kotlinx-coroutines-reactor")
        }
    }
}
