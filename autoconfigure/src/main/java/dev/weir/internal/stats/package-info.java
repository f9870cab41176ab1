/** What limits and caches record for operators: their top keys, and the changes made at run time. */
@NullMarked
package dev.weir.internal.stats;

import org.jspecify.annotations.NullMarked;
