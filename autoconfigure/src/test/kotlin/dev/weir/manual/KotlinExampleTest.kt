package dev.weir.manual

import dev.weir.cache.Cached
import dev.weir.cache.Invalidates
import dev.weir.limit.RateLimited
import dev.weir.testing.App
import dev.weir.testing.TestRedis
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.emptyFlow
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.stereotype.Service
import java.nio.file.Files
import java.nio.file.Path

@JvmInline value class ProductId(val value: Long)

data class Product(val id: ProductId, val name: String)

@Service
class Products(private val store: Store) {

    @Cached(name = "products", key = "#id", ttl = "10m")
    suspend fun find(id: ProductId): Product? = store.find(id)

    @Invalidates(name = "products", key = "#product.id")
    suspend fun save(product: Product) = store.save(product)

    @RateLimited(name = "exports", rate = "10/1h", key = "caller.ip", fallbackMethod = "nothing")
    fun export(): Flow<Product> = store.all()

    private fun nothing(): Flow<Product> = emptyFlow()
}

class Store {
    var reads = 0
    private var row = Product(ProductId(1), "kettle")

    fun find(id: ProductId): Product? = row.takeIf { it.id == id }.also { reads++ }

    fun save(product: Product) {
        row = product
    }

    fun all(): Flow<Product> = emptyFlow()
}

/** The classes above `Store` are the manual's example. */
class KotlinExampleTest {
    @Test
    fun theExampleOnThePageIsTheOneHere() {
        val source = Files.readString(Path.of("../autoconfigure/src/test/kotlin/dev/weir/manual/KotlinExampleTest.kt"))

        assertThat(source).contains(Section.at("kotlin.md#kotlin").blocks("kotlin").single().split("\n\n"))
    }

    @Test
    fun itCachesAndInvalidates() {
        App.on(TestRedis.single()).with(Products::class.java, Store::class.java).start().use { app ->
            val products = app.get(Products::class.java)
            runBlocking {
                repeat(2) { products.find(ProductId(1)) }
                products.save(Product(ProductId(1), "teapot"))
                assertThat(products.find(ProductId(1))?.name).isEqualTo("teapot")
            }
            assertThat(app.get(Store::class.java).reads).isEqualTo(2)
        }
    }
}
