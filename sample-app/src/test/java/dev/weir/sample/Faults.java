package dev.weir.sample;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.web.filter.OncePerRequestFilter;

/** Makes the requests for a path hang or fail. */
class Faults extends OncePerRequestFilter {

    private final Map<String, CompletableFuture<Void>> hanging = new ConcurrentHashMap<>();
    private final Set<String> failing = ConcurrentHashMap.newKeySet();
    private final Set<HttpServletRequest> running = ConcurrentHashMap.newKeySet();

    void hang(String path) {
        hanging.put(path, new CompletableFuture<>());
    }

    void fail(String path) {
        failing.add(path);
    }

    void clear() {
        failing.clear();
        hanging.values().forEach(gate -> gate.complete(null));
    }

    /** A call that waits in the leaky bucket does not count, as it has been charged already. */
    boolean isQuiet() {
        return running.isEmpty();
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (!request.getRequestURI().endsWith("/leaky-bucket")) {
            running.add(request);
        }
        try {
            serve(request, response, chain);
        } finally {
            running.remove(request);
        }
    }

    private void serve(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        hanging.getOrDefault(request.getRequestURI(), CompletableFuture.completedFuture(null))
                .join();
        if (failing.contains(request.getRequestURI())) {
            response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
        } else {
            chain.doFilter(request, response);
        }
    }
}
