/** Limits on a gRPC server. */
@NullMarked
package dev.weir.protocols.internal.grpc;

import org.jspecify.annotations.NullMarked;
