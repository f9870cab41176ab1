package dev.weir.web.internal.caller;

import dev.weir.Caller;
import dev.weir.limit.internal.engine.Reply;
import org.springframework.http.server.PathContainer;

/** The caller of a servlet or WebFlux request. */
public interface HttpCaller extends Caller, Reply.Holder {

    @Override
    String method();

    /** Returns the path within the application, as it was sent. */
    PathContainer sentPath();

    /** Returns the path decoded, and the same for each way to spell it. */
    @Override
    default String path() {
        return RequestPaths.text(sentPath());
    }
}
