/** Budgets and blocks in Redis. The Lua scripts beside these classes decide. */
@NullMarked
package dev.weir.limit.internal.store.redis;

import org.jspecify.annotations.NullMarked;
