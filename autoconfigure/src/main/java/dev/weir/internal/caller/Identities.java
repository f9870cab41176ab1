package dev.weir.internal.caller;

import java.security.Principal;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Knows who has signed in, and their claims and roles. These defaults hold without Spring Security. */
public interface Identities {

    /** Returns the user in this thread's security context. */
    default @Nullable Principal signedIn() {
        return null;
    }

    /** Gives the user in a subscriber's security context, if there is one. */
    default Mono<Principal> signedIn(ContextView context) {
        return Mono.empty();
    }

    default @Nullable Object claim(Principal principal, String name) {
        return null;
    }

    default boolean hasRole(Principal principal, String role, Predicate<String> container) {
        return container.test(role);
    }
}
