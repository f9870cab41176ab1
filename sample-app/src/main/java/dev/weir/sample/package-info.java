/** A small shop that uses Weir as an application would. Start reading at {@link dev.weir.sample.Catalog}. */
@NullMarked
package dev.weir.sample;

import org.jspecify.annotations.NullMarked;
