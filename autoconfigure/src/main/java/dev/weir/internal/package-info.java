/**
 * What the features share. Not API. A package uses only those above it.
 *
 * <pre>
 * Package      Does                                                         Start at
 * kotlin       reads Kotlin's objects, value classes and functions          KotlinClasses
 * config       names, durations, settings, and mistakes that stop start-up  Problems
 * key          encodes keys                                                 KeyEncoder
 * async        futures, and the threads on which callers wait and carry on  CallerThread
 * embedded     a Redis in a child process                                   EmbeddedRedis
 * caller       finds who is calling, on any protocol                        Callers
 * stats        top keys, and the log of changes                             TopKeys
 * aop          finds annotated methods, and adapts their return types       ReturnAdapter
 * redis        connections, timeouts, circuit breakers and batching         RedisGateway
 * expression   checks and evaluates SpEL                                    Expressions
 * </pre>
 */
@NullMarked
package dev.weir.internal;

import org.jspecify.annotations.NullMarked;
