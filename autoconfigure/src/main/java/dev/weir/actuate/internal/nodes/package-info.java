/**
 * One view of all nodes. It needs no actuator, so a node without one is in the view too.
 *
 * <p>Nodes share nothing but their names until somebody looks. The node that is asked marks a <b>subject</b>, such as one
 * limit, as watched for 10 s. Each node looks at the watched subjects once a second, and stores a {@link Summary} of each.
 * The first request waits for those, and later ones find them ready. {@code nodes.lua} has the keys.
 */
@NullMarked
package dev.weir.actuate.internal.nodes;

import org.jspecify.annotations.NullMarked;
