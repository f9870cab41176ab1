/**
 * One view of all nodes. It needs no actuator, so a node without one is in the view too.
 *
 * <p>Nodes share nothing but their names until somebody looks. The node that is asked marks a <b>subject</b> as watched
 * for 10 s: the overview, a limit, a cache, or one of the {@link Questions}. Each node looks at the watched subjects
 * once a second, and stores a {@link Summary} of each. The first request waits for those. Later ones find them ready,
 * and may be a second behind. {@code nodes.lua} has the keys and their bounds.
 *
 * <ul>
 *   <li>A view is not {@code complete} if a node is silent, or if Redis cannot be asked. A silent node is listed for 3
 *       minutes, and its figures are left out.
 *   <li>Counts are since each node started, beside the last minute and five minutes of {@link History}. An overview has
 *       a node's 1,000 busiest limits and 1,000 busiest caches.
 *   <li>Top keys cover the last 5 to 10 minutes. Past 128 calls a second on a node, reads and permits are estimated
 *       from a sample. A node shares its top 50 of 200 tracked keys, so a count can be too low. A reply has the top 20.
 *   <li>{@code loadTimeSaved} takes each hit to save the mean load of one key. An entry's {@code size} is as stored,
 *       after compression.
 *   <li>An entry that Redis does not have, as with {@code store: local}, is looked for in each node's memory. It then
 *       has its {@code node}, and the times of that node's copy. A lookup covers 500 Redis keys, which is about 150
 *       tenants' caches.
 *   <li>The list of changes has the last 100 that were made through the endpoint. It also has the last 20 overrides,
 *       blocks, resets and clears each that code made, up to ten a minute for each name and node. {@code changes.lua}
 *       has the keys.
 * </ul>
 */
@NullMarked
package dev.weir.actuate.internal.nodes;

import org.jspecify.annotations.NullMarked;
