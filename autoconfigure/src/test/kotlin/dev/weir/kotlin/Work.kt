package dev.weir.kotlin

import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.awaitCancellation

/** Work that goes on until it is cancelled. */
class Work {
    val started = CompletableDeferred<Unit>()
    val cancelled = CompletableDeferred<Unit>()

    suspend fun untilCancelled(): Nothing {
        try {
            started.complete(Unit)
            awaitCancellation()
        } finally {
            cancelled.complete(Unit)
        }
    }
}
