/** What a call asks of each limit, and the answers. Not API. */
@NullMarked
package dev.weir.limit.internal.decision;

import org.jspecify.annotations.NullMarked;
