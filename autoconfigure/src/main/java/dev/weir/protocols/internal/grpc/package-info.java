/**
 * Limits on a gRPC server.
 *
 * <ul>
 *   <li>A refusal is {@code RESOURCE_EXHAUSTED}, or {@code UNAVAILABLE} if it is not the caller's fault. The time to
 *       retry is in a {@code google.rpc.RetryInfo}, and in {@code grpc-retry-pushback-ms}, which a client's retry
 *       policy obeys.
 *   <li>A service's method holds its permit until the stream ends or the client leaves. A limit on the class covers
 *       every method. {@code itemCost} sees each message of the response.
 *   <li>{@code caller.header} reads the metadata, and {@code caller.path} is {@code /package.Service/Method}. Forwarded
 *       addresses count only behind {@code weir.http.trusted-proxies}.
 *   <li>Spring gRPC finds the {@link GrpcInterceptor} bean by itself. A server that is built in another way must add
 *       it.
 *   <li>Spring warns that it cannot proxy the generated {@code bindService()}. That is harmless.
 * </ul>
 */
@NullMarked
package dev.weir.protocols.internal.grpc;

import org.jspecify.annotations.NullMarked;
