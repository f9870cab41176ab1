package dev.weir.internal.caller;

import dev.weir.Caller;
import dev.weir.CallerResolver;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Finds the caller of a thread or of a subscription. Who has signed in is the protocol's word, or else Spring Security's. */
public final class Callers {

    private final SingletonSupplier<List<CallerResolver>> resolvers;
    private final Identities identities;

    /** Who has signed in is read only once an expression needs it, as that can load a session. */
    private volatile boolean readsIdentity;

    /** The resolvers are fetched on first use, as they may depend on limited beans. */
    public Callers(Supplier<List<CallerResolver>> resolvers, Identities identities) {
        this.resolvers = SingletonSupplier.of(resolvers);
        this.identities = identities;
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

    private @Nullable Caller ofThisThread() {
        List<CallerResolver> all = resolvers.obtain();
        for (int i = 0; i < all.size(); i++) {
            Caller caller = all.get(i).currentCaller();
            if (caller != null) {
                return caller;
            }
        }
        return ThreadCaller.get();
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

    /** Gives the caller as the user in a subscriber's security context, or nothing if there is no such user. */
    public Mono<CallerView> signedIn(ContextView context, @Nullable CallerView caller) {
        return readsIdentity
                ? identities.signedIn(context).map((caller != null ? caller : withoutIdentity(null))::with)
                : Mono.empty();
    }

    /** Call it on the caller's thread. */
    public CallerView view(Caller caller) {
        CallerView view = caller instanceof CallerView known ? known : withoutIdentity(caller);
        if (!readsIdentity) {
            return view;
        }
        Principal own = caller.principal();
        Principal user = own != null ? own : identities.signedIn();
        return user == null ? view : view.with(user);
    }

    public CallerView withoutIdentity(@Nullable Caller caller) {
        return new CallerView(caller, null, Map.of(), identities);
    }
}
