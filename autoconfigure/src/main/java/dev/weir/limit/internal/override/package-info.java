/** Changes to limits at run time, and how they reach every node. Not API. */
@NullMarked
package dev.weir.limit.internal.override;

import org.jspecify.annotations.NullMarked;
