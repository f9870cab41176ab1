/** Weir beside its peers, on one Redis. {@code benchmarks/run --help} lists the options. */
@NullMarked
package dev.weir.benchmarks;

import org.jspecify.annotations.NullMarked;
