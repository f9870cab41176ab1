/** Limits on Spring for GraphQL. */
@NullMarked
package dev.weir.protocols.internal.graphql;

import org.jspecify.annotations.NullMarked;
