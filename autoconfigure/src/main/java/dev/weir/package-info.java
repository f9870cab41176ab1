/** What limits and caches share. */
@NullMarked
package dev.weir;

import org.jspecify.annotations.NullMarked;
