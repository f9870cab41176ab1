/** What invalidation by tables costs, beside the same work with keys. */
@NullMarked
package dev.weir.benchmarks.tables;

import org.jspecify.annotations.NullMarked;
