package dev.weir.kotlin

import dev.weir.testing.App
import dev.weir.testing.TestRedis
import org.junit.jupiter.api.AfterEach

/** Gives each test two new nodes of one application. */
abstract class OnTwoNodes(vararg beans: Class<*>) {
    private val nodes = App.on(TestRedis.single()).with(*beans)
    protected val a: App = nodes.start()
    protected val b: App = nodes.start()

    @AfterEach
    fun stopNodes() {
        a.close()
        b.close()
    }
}
