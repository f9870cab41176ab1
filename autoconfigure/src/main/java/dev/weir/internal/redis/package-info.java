/** What the features see of Redis: the gateway, its scripts and its errors. Not API. */
@NullMarked
package dev.weir.internal.redis;

import org.jspecify.annotations.NullMarked;
