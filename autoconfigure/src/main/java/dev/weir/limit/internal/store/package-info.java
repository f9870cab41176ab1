/** Where budgets are kept: in Redis, in memory during an outage, and as remembered refusals. Not API. */
@NullMarked
package dev.weir.limit.internal.store;

import org.jspecify.annotations.NullMarked;
