/**
 * Budgets and blocks in memory, for a node without Redis and for an outage. Each class decides as its Lua twin does.
 */
@NullMarked
package dev.weir.limit.internal.store.memory;

import org.jspecify.annotations.NullMarked;
