package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.internal.Classpath;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/**
 * Keeps a hit from losing a write where an {@code EntityManager} outlives its transactions. There a loaded entity stays
 * managed, and a later transaction writes its edits. A cached copy is not managed.
 *
 * <p>So entities are served only to GET and HEAD requests, which seldom write. If one does commit a transaction, the
 * copies that it has edited are merged first ({@link ServedEntities}). All other callers load their own.
 */
final class OpenInView {

    private static final boolean SERVLET = Classpath.has(
            "org.springframework.web.context.request.RequestContextHolder", "jakarta.servlet.http.HttpServletRequest");

    /** A request that has been served this many values loads any more itself. */
    private static final int MAX_SERVED = 10_000;

    private OpenInView() {}

    /** Whether a caller on this thread must load the entry's entities, and not be served copies. */
    static boolean needsOwnEntities(LocalEntry<?> entry, boolean inTransaction) {
        for (BoundEntityManager manager : managersOf(entry)) {
            if (manager.isHibernates() ? manager.isWritable() && !hasRoom() : !inTransaction) {
                return true;
            }
        }
        return false;
    }

    /** Takes the value that a caller on this thread has got from an entry. */
    static void served(Changes.Parts application, LocalEntry<?> entry, @Nullable Object value) {
        for (BoundEntityManager manager : managersOf(entry)) {
            List<ServedEntities> served = manager.isHibernates() && manager.isWritable() ? ofRequest() : null;
            if (served != null) {
                served.add(new ServedEntities(application, manager.target(), entry, value));
            }
        }
    }

    /** Call it before a read-write transaction commits. Throws if an edit cannot be saved. */
    static void saveEdits(Transaction transaction) {
        List<ServedEntities> served = ofRequest();
        if (served != null) {
            // A merge can run the application's listeners, which may be served more.
            List.copyOf(served).forEach(value -> value.saveEdits(transaction));
        }
    }

    private static List<BoundEntityManager> managersOf(LocalEntry<?> entry) {
        return ThreadResources.JPA
                        && !TransactionSynchronizationManager.getResourceMap().isEmpty()
                        && entry.holdsEntities()
                ? ThreadResources.entityManagers()
                : List.of();
    }

    private static boolean hasRoom() {
        List<ServedEntities> served = ofRequest();
        return served != null && served.size() < MAX_SERVED;
    }

    /** Returns null unless this thread serves a GET or HEAD request with an {@code EntityManager}. */
    private static @Nullable List<ServedEntities> ofRequest() {
        return SERVLET && !ThreadResources.entityManagers().isEmpty() ? WithServlet.served() : null;
    }

    private static final class WithServlet {
        private static final String ATTRIBUTE = OpenInView.class.getName();

        @SuppressWarnings("unchecked") // Only this method sets the attribute.
        static @Nullable List<ServedEntities> served() {
            if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes request)) {
                return null;
            }
            try {
                // A request's other threads have other EntityManagers.
                String name = ATTRIBUTE + Thread.currentThread().getId();
                List<ServedEntities> served =
                        (List<ServedEntities>) request.getAttribute(name, RequestAttributes.SCOPE_REQUEST);
                String method = request.getRequest().getMethod();
                if (served == null && ("GET".equals(method) || "HEAD".equals(method))) {
                    served = new ArrayList<>();
                    request.setAttribute(name, served, RequestAttributes.SCOPE_REQUEST);
                }
                return served;
            } catch (IllegalStateException requestHasEnded) {
                return null;
            }
        }
    }
}
