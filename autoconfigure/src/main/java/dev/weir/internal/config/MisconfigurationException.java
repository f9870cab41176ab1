package dev.weir.internal.config;

import java.util.List;

/** Stops start-up, naming every mistake in Weir's annotations and settings. */
public final class MisconfigurationException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    /** For a mistake that start-up cannot go on after. Others wait in {@link Problems}. */
    public MisconfigurationException(Object where, String whatAndFix) {
        this(List.of(where + ": " + whatAndFix));
    }

    MisconfigurationException(List<String> problems) {
        super("Weir found " + (problems.size() == 1 ? "a mistake" : problems.size() + " mistakes") + ":\n  - "
                + String.join("\n  - ", problems));
    }
}
