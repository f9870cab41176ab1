/** Properties and wiring. */
@NullMarked
package dev.weir.autoconfigure;

import org.jspecify.annotations.NullMarked;
