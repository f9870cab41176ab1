/** What the view of all nodes costs Redis. */
@NullMarked
package dev.weir.benchmarks.nodes;

import org.jspecify.annotations.NullMarked;
