package dev.weir.web.internal.caller;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.Collectors;
import org.springframework.http.server.PathContainer;

/** The ways to spell one path. A container, a filter or a lenient matcher may lead all of them to one handler. */
public final class RequestPaths {

    private RequestPaths() {}

    /** Returns the path with {@code .} and {@code ..} resolved, and with no doubled or trailing slash. */
    public static PathContainer normalize(PathContainer path) {
        Deque<String> kept = new ArrayDeque<>();
        for (PathContainer.Element element : path.elements()) {
            if (element instanceof PathContainer.PathSegment segment) {
                switch (segment.valueToMatch()) {
                    case "", "." -> {}
                    case ".." -> kept.pollLast();
                    default -> kept.add(segment.value());
                }
            }
        }
        boolean unchanged = !kept.isEmpty() && path.elements().size() == 2 * kept.size();
        return unchanged ? path : PathContainer.parsePath("/" + String.join("/", kept));
    }

    public static PathContainer withoutTrailingSlash(PathContainer path) {
        int size = path.elements().size();
        return size > 1 && path.elements().get(size - 1) instanceof PathContainer.Separator
                ? path.subPath(0, size - 1)
                : path;
    }

    /** Returns the normal path as text: decoded, and without matrix variables. */
    public static String text(PathContainer path) {
        return normalize(path).elements().stream()
                .map(element ->
                        element instanceof PathContainer.PathSegment segment ? segment.valueToMatch() : element.value())
                .collect(Collectors.joining());
    }
}
