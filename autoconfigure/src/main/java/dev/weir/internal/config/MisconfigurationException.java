package dev.weir.internal.config;

import java.util.List;

/** Stops start-up, naming every mistake in Weir's annotations and settings. */
public final class MisconfigurationException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    MisconfigurationException(List<String> problems) {
        super("Weir found " + (problems.size() == 1 ? "a mistake" : problems.size() + " mistakes") + ":\n  - "
                + String.join("\n  - ", problems));
    }
}
