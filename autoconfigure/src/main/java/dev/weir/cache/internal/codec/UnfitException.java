package dev.weir.cache.internal.codec;

import org.jspecify.annotations.Nullable;

/** A value would not come back whole, or stored bytes are not a value. The message names the place, never the data. */
public final class UnfitException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final boolean tooLarge;
    private String path = "";

    public UnfitException(String problem) {
        this(problem, false, null);
    }

    public UnfitException(String problem, boolean tooLarge, @Nullable Throwable cause) {
        super(problem, cause, false, false);
        this.tooLarge = tooLarge;
    }

    public static UnfitException changed() {
        return new UnfitException("differs when it is read back; does a constructor change it?");
    }

    /** Whether only the value's size is at fault. */
    public boolean isTooLarge() {
        return tooLarge;
    }

    /** Adds a step to the front of the path, as the exception leaves a field or an element. */
    public UnfitException within(String step) {
        path = tooLarge ? "" : step + path;
        return this;
    }

    @Override
    public String getMessage() {
        return "value" + path + " " + super.getMessage();
    }
}
