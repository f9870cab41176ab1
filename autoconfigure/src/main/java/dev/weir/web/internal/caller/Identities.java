package dev.weir.web.internal.caller;

import java.security.Principal;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads the claims and roles of a caller who has signed in. */
public interface Identities {

    /** Without Spring Security there are no claims, and only the container knows of roles. */
    Identities OF_CONTAINER = new Identities() {
        @Override
        public @Nullable Object claim(Principal principal, String name) {
            return null;
        }

        @Override
        public boolean hasRole(Principal principal, String role, Predicate<String> container) {
            return container.test(role);
        }
    };

    @Nullable
    Object claim(Principal principal, String name);

    boolean hasRole(Principal principal, String role, Predicate<String> container);
}
