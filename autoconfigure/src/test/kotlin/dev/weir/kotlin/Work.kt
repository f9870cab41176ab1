package dev.weir.kotlin

import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.delay
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout

/** Work that goes on until it is cancelled, and then until it may stop, as a blocking write does. */
class Work(stopsAtOnce: Boolean = true) {
    val started = CompletableDeferred<Unit>()
    val cancelled = CompletableDeferred<Unit>()
    val mayStop = CompletableDeferred<Unit>().apply { if (stopsAtOnce) complete(Unit) }

    suspend fun untilCancelled(): Nothing {
        try {
            started.complete(Unit)
            awaitCancellation()
        } finally {
            cancelled.complete(Unit)
            withContext(NonCancellable) { mayStop.await() }
        }
    }
}

/** Lets the calling coroutine's thread run others while it waits. */
suspend fun eventually(condition: suspend () -> Boolean) = withTimeout(15_000) {
    while (!condition()) delay(5)
}
