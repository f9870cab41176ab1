package dev.weir.internal.caller;

import dev.weir.Caller;
import dev.weir.CallerResolver;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Finds the caller of a thread or of a subscription. Where its protocol knows of no user, Spring Security may. */
public final class Callers implements SmartInitializingSingleton {

    private final Supplier<List<CallerResolver>> resolverBeans;
    private final Identities identities;

    private volatile List<CallerResolver> resolvers = List.of();

    /** Who has signed in is read only once an expression needs it, as that can load a session. */
    private volatile boolean readsIdentity;

    public Callers(Supplier<List<CallerResolver>> resolverBeans, Identities identities) {
        this.resolverBeans = resolverBeans;
        this.identities = identities;
    }

    /** Fetches the resolvers only now, as one may depend on a bean that calls limited methods while it is created. */
    @Override
    public void afterSingletonsInstantiated() {
        List<CallerResolver> all = new ArrayList<>(resolverBeans.get());
        // A caller that was handed to a thread knows more than the request which the thread may also be serving.
        all.add(0, (BuiltInResolver) ThreadCaller::get);
        all.sort(Comparator.comparing(BuiltInResolver.class::isInstance));
        resolvers = all;
    }

    public void readIdentityFromNowOn() {
        readsIdentity = true;
    }

    /** Returns null if this thread serves no caller, and has no user in its security context. */
    public @Nullable CallerView current() {
        Caller caller = ofThisThread();
        if (caller != null) {
            return view(caller);
        }
        Principal user = readsIdentity ? identities.signedIn() : null;
        return user == null ? null : withoutIdentity(null).with(user);
    }

    /** As {@link #current}, for an expression that does not ask who has signed in. It may run during a login. */
    public @Nullable CallerView currentWithoutIdentity() {
        Caller caller = ofThisThread();
        return caller == null ? null : withoutIdentity(caller);
    }

    private @Nullable Caller ofThisThread() {
        List<CallerResolver> all = resolvers;
        for (int i = 0; i < all.size(); i++) {
            Caller caller = all.get(i).currentCaller();
            if (caller != null) {
                return caller;
            }
        }
        return null;
    }

    /** Gives this thread's caller to a task that carries on for it. */
    public Runnable carry(Runnable task) {
        Caller caller = ofThisThread();
        if (caller == null) {
            return task;
        }
        CallerView view = view(caller);
        return () -> {
            ThreadCaller.set(view);
            try {
                task.run();
            } finally {
                ThreadCaller.set(null);
            }
        };
    }

    /** Returns a subscriber's caller, or else that of the thread which made the publisher. */
    public @Nullable CallerView in(ContextView context, @Nullable CallerView ofThread) {
        boolean resolved = context.hasKey(CallerResolver.class);
        Caller caller =
                resolved ? context.get(CallerResolver.class).currentCaller() : context.getOrDefault(Caller.class, null);
        return caller != null ? view(caller) : resolved ? null : ofThread;
    }

    /** Adds the user of a subscriber's security context, if it has one. That user wins over any other. */
    public Mono<CallerView> identify(ContextView context, @Nullable CallerView caller) {
        CallerView known = withoutIdentity(caller);
        return readsIdentity ? identities.signedIn(context).map(known::with).defaultIfEmpty(known) : Mono.just(known);
    }

    /** Adds who has signed in. Call it on the caller's thread, which has the security context. */
    public CallerView view(Caller caller) {
        CallerView view = withoutIdentity(caller);
        if (!readsIdentity) {
            return view;
        }
        Principal own = caller.principal();
        Principal user = own != null ? own : identities.signedIn();
        return user == null ? view : view.with(user);
    }

    /** Does not ask who has signed in. */
    public CallerView withoutIdentity(@Nullable Caller caller) {
        return caller instanceof CallerView known ? known : new CallerView(caller, null, Map.of(), identities);
    }
}
