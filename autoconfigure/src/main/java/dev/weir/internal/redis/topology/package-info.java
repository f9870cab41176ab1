/** Which servers there are, and which primary owns each slot. Not API. */
@NullMarked
package dev.weir.internal.redis.topology;

import org.jspecify.annotations.NullMarked;
