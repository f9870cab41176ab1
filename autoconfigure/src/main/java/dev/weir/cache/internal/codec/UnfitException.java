package dev.weir.cache.internal.codec;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value would not come back whole, or stored bytes are not a value. The message names the place, never the data. */
public final class UnfitException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final boolean tooLarge;
    private boolean untrusted;
    private boolean otherVersion;
    private String path = "";

    public UnfitException(String problem) {
        this(problem, false, null);
    }

    public UnfitException(String problem, boolean tooLarge, @Nullable Throwable cause) {
        super(problem, cause, false, false);
        this.tooLarge = tooLarge;
    }

    public static UnfitException tooLarge(long maxBytes) {
        return new UnfitException("is larger than " + maxBytes + " bytes as JSON", true, null);
    }

    public static UnfitException untrusted(String className) {
        UnfitException unfit = new UnfitException("names the class " + className
                + ", which this node lacks or does not trust. If the application stores it, add its package to"
                + " weir.trusted-packages");
        unfit.untrusted = true;
        return unfit;
    }

    public static UnfitException otherVersion(Class<?> type) {
        UnfitException unfit = new UnfitException("was stored with another version of " + type.getName());
        unfit.otherVersion = true;
        return unfit;
    }

    public static UnfitException changed() {
        return new UnfitException("differs when it is read back; does a constructor change it?");
    }

    /** Runs a step of a codec. Users' code in it can throw anything, and only a failure of the JVM is passed on. */
    public static <T extends @Nullable Object> T guard(String problem, Supplier<T> step) {
        try {
            return step.get();
        } catch (UnfitException unfit) {
            throw unfit;
        } catch (StackOverflowError deep) {
            throw new UnfitException("is nested too deeply, or its equals or hashCode follows a cycle");
        } catch (VirtualMachineError fatal) {
            throw fatal;
        } catch (Throwable failure) {
            throw new UnfitException(problem + " (" + failure.getClass().getName() + ")", false, failure);
        }
    }

    /** Whether only the value's size is at fault. */
    public boolean isTooLarge() {
        return tooLarge;
    }

    /** Whether the bytes may be a good value to another application. */
    public boolean isForeign() {
        return untrusted || otherVersion;
    }

    public boolean isUntrusted() {
        return untrusted;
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
