/** Who made a request: the address behind proxies, the path and the identity. Not API. */
@NullMarked
package dev.weir.web.internal.caller;

import org.jspecify.annotations.NullMarked;
