/**
 * What reflection tells of Kotlin's classes. Kotlin is optional, so its own classes are loaded only for a class that it
 * compiled. Not API.
 *
 * <p>The rules that follow for users are kept here, and {@code CallCoroutine} and {@code KotlinFlows} carry them out.
 * {@link dev.weir.KeyConverter} has those for keys. An annotation on a class also covers the getters of its properties
 * that are not private.
 *
 * <h2>Suspend functions</h2>
 *
 * <ul>
 *   <li>One is limited, cached and invalidated as a {@code Mono} is, and never blocks a thread.
 *   <li>It runs in its caller's coroutine context. Keys and scopes see that context's thread-locals, such as a tenant
 *       that was set with {@code asContextElement}. Callers who share a load share the first one's context.
 *   <li>Cancelling the caller ends a wait and cancels the function. Once the function has stopped, its permits are
 *       released and its invalidations run. Another caller that waited for its load takes over.
 *   <li>A {@code withTimeout} inside it is a failure like any other, so {@code staleIfError} applies. A returned
 *       {@code Result.failure} is a value, and is cached.
 *   <li>The continuation is no part of a key, so a plain function with the same arguments shares its entries.
 *   <li>A {@code fallbackMethod} may suspend or not, but must if it returns a value class. Its {@code Decision} is its
 *       last parameter.
 * </ul>
 *
 * <h2>Flows</h2>
 *
 * <ul>
 *   <li>A {@code Flow} is charged for each collection, and holds a {@code concurrent} permit until that ends. It runs
 *       in its collector's context, at most one element ahead. Like a {@code Flux}, it cannot be cached.
 *   <li>A subtype, such as {@code StateFlow}, is charged once, for the call. A {@code Flow} can be followed only with
 *       {@code kotlinx-coroutines-reactor}.
 *   <li>In MVC, a limited {@code Flow} inside a {@code suspend} handler's {@code ResponseEntity} adds no header.
 * </ul>
 *
 * <h2>Value classes</h2>
 *
 * <ul>
 *   <li>In an expression, a parameter, result or property of a value class is already what it wraps: {@code #id}, and
 *       not {@code #id.value}. A property that is a Kotlin {@code Duration} is Java's, so {@code ttlFrom} takes it.
 *   <li>Kotlin adds a hash to the name of a function that has one in its signature. The default name of a limit or a
 *       cache keeps that hash, as stored keys have it, and so changes with the signature.
 * </ul>
 *
 * <h2>What Spring's proxy cannot do</h2>
 *
 * <p>These hold for every {@code suspend} function of a proxied bean.
 *
 * <ul>
 *   <li>An explicit null for a parameter that has a default value becomes that default.
 *   <li>Older versions of Spring, as on Boot 3.5, return a value class that wraps an object wrongly, such as
 *       {@code Result} or one over a {@code String}. Start-up stops for an annotated function that has one.
 *   <li>A function with a value-class parameter cannot be called through a generic interface.
 *   <li>If the function returns a {@code Flow}, its body runs for each collection, and the flow may hold no nulls.
 * </ul>
 */
@NullMarked
package dev.weir.internal.kotlin;

import org.jspecify.annotations.NullMarked;
