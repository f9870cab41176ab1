package dev.weir.internal.caller;

import dev.weir.internal.Classpath;
import dev.weir.internal.async.Threads;
import java.security.Principal;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.security.access.hierarchicalroles.NullRoleHierarchy;
import org.springframework.security.access.hierarchicalroles.RoleHierarchy;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.config.core.GrantedAuthorityDefaults;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.security.oauth2.core.OAuth2AuthenticatedPrincipal;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Reads claims and roles from Spring Security's {@link Authentication}, with the application's role prefix and
 * hierarchy.
 */
public final class SecurityIdentities implements Identities {

    private static final boolean HAS_OAUTH2 = Classpath.has("org.springframework.security.oauth2.core.ClaimAccessor");
    private static final boolean HAS_CONFIG =
            Classpath.has("org.springframework.security.config.core.GrantedAuthorityDefaults");
    private static final String ROLE_PREFIX = "ROLE_";

    private final SingletonSupplier<RoleHierarchy> hierarchy;
    private final SingletonSupplier<String> rolePrefix;

    public SecurityIdentities(BeanFactory beans) {
        this.hierarchy = SingletonSupplier.of(
                () -> beans.getBeanProvider(RoleHierarchy.class).getIfUnique(NullRoleHierarchy::new));
        this.rolePrefix = SingletonSupplier.of(() -> HAS_CONFIG ? Config.rolePrefix(beans) : ROLE_PREFIX);
    }

    /** An event loop serves many users, so what is left on its thread may be another's. */
    @Override
    public @Nullable Principal signedIn() {
        return Threads.isEventLoop() ? null : userOf(SecurityContextHolder.getContext());
    }

    /**
     * Context propagation stores a thread's security context under the name of its class. The code that loads a
     * reactive one may call limited or cached methods, which must not ask for it again.
     */
    @Override
    public Mono<Principal> signedIn(ContextView context) {
        return context.<Mono<SecurityContext>>getOrEmpty(SecurityContext.class)
                .orElse(Mono.empty())
                .contextWrite(subscriber -> subscriber.delete(SecurityContext.class))
                .switchIfEmpty(Mono.justOrEmpty(context.getOrEmpty(SecurityContext.class.getName())))
                .mapNotNull(SecurityIdentities::userOf);
    }

    private static @Nullable Principal userOf(SecurityContext context) {
        Authentication user = context.getAuthentication();
        return user != null && user.isAuthenticated() && !(user instanceof AnonymousAuthenticationToken) ? user : null;
    }

    /** An application that makes a principal of its own from a token usually keeps the token as the credentials. */
    @Override
    public @Nullable Object claim(Principal principal, String name) {
        if (!HAS_OAUTH2 || !(principal instanceof Authentication authentication)) {
            return null;
        }
        Object claim = OAuth2.claim(authentication.getPrincipal(), name);
        return claim != null ? claim : OAuth2.claim(authentication.getCredentials(), name);
    }

    @Override
    public boolean hasRole(Principal principal, String role, Predicate<String> container) {
        if (!(principal instanceof Authentication authentication)) {
            return container.test(role);
        }
        String authority = role.startsWith(rolePrefix.obtain()) ? role : rolePrefix.obtain() + role;
        return hierarchy.obtain().getReachableGrantedAuthorities(authentication.getAuthorities()).stream()
                .anyMatch(granted -> authority.equals(granted.getAuthority()));
    }

    private static final class OAuth2 {
        static @Nullable Object claim(@Nullable Object holder, String name) {
            if (holder instanceof ClaimAccessor token) {
                return token.getClaim(name);
            }
            return holder instanceof OAuth2AuthenticatedPrincipal user ? user.getAttribute(name) : null;
        }
    }

    private static final class Config {
        static String rolePrefix(BeanFactory beans) {
            GrantedAuthorityDefaults defaults =
                    beans.getBeanProvider(GrantedAuthorityDefaults.class).getIfUnique();
            return defaults == null ? ROLE_PREFIX : defaults.getRolePrefix();
        }
    }
}
