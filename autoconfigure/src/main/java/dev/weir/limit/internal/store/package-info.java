/** Where budgets and blocks are kept: in Redis, in memory, or in a prefetched stock in front of Redis. */
@NullMarked
package dev.weir.limit.internal.store;

import org.jspecify.annotations.NullMarked;
