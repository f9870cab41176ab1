/** The workings of scans. Not API. */
@NullMarked
package dev.weir.keyspace.internal;

import org.jspecify.annotations.NullMarked;
