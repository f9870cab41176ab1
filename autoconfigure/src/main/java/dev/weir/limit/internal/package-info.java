/**
 * How limits work. None of this is API. A package uses only those above it in this table.
 *
 * <table>
 * <caption>Packages</caption>
 *   <tr><th>Package<th>Does<th>Start at
 *   <tr><td>rate<td>rates, concurrency bounds and bans, as values<td>LimitTerms
 *   <tr><td>model<td>settings, definitions, overrides and counters<td>LimitDefinition
 *   <tr><td>decision<td>what a call asks of each limit, and the answers<td>PermitRequest
 *   <tr><td>store<td>budgets and blocks: in Redis, the same in memory, and prefetched<td>BudgetStore
 *   <tr><td>engine<td>decides a call, also in an outage, makes it wait and holds its permits<td>Admissions
 *   <tr><td>override<td>stores overrides, keeps each node's copy current and counts the nodes<td>LiveOverrides
 *   <tr><td>registry<td>limits by name, and the rules that turn a call into requests<td>LimitRule
 *   <tr><td>admission<td>lets a caller in by the names of its limits, and settles a call<td>CallerLimits
 *   <tr><td>aop, api<td>the annotation and the injected API<td>RateLimitAspect
 * </table>
 *
 * <h2>The way of a limited call</h2>
 *
 * <ol>
 *   <li>{@code RateLimitAspect} finds the method's plan. Each {@code LimitRule} evaluates its key, cost and tier,
 *       applies any override, and makes a {@code PermitRequest} for each budget.
 *   <li>{@code Admissions} passes the requests to the {@code LimitEngine}. If Redis refused the same call a moment ago,
 *       the engine repeats that refusal from memory.
 *   <li>Otherwise {@code RedisBudgets} runs {@code limit.lua}, which looks for blocks and charges all the limits or
 *       none. A limit with {@code prefetch} first tries its {@code Stock}. In an outage {@code OutagePolicy} decides,
 *       with the {@code MemoryBudgets} that have followed Redis's answers.
 *   <li>Each budget gives a {@code LimitResult}, and together they are the {@code CallDecision}. With a
 *       {@code maxWait}, a {@code Wait} holds the call until its turn.
 *   <li>{@code LimitPlan} runs the method and releases any permits, and a {@code Settlement} applies its final cost.
 *       For a refusal, it runs the fallback or throws.
 * </ol>
 *
 * <p>Paths, routes, URLs and {@code RateLimiters.admit} take the same steps through {@code CallerLimits}. A
 * {@code RateLimiter} joins at step 2. Each protocol gives a {@code Caller}, says a {@code Refusal} in its own terms
 * and, if its response can outlast the method, ends a {@code Reply}.
 *
 * <p>{@code NamedLimit.redisKey} describes the keys in Redis, and the head of each Lua file its values.
 */
@NullMarked
package dev.weir.limit.internal;

import org.jspecify.annotations.NullMarked;
