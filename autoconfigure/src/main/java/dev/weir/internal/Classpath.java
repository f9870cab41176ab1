package dev.weir.internal;

import java.util.Arrays;
import org.springframework.util.ClassUtils;

/** Tells which of Weir's optional libraries the application has. */
public final class Classpath {

    private Classpath() {}

    /** Whether Weir's own classes can link to all of these. It is slow, so keep the answer in a constant. */
    public static boolean has(String... classNames) {
        return Arrays.stream(classNames).allMatch(name -> ClassUtils.isPresent(name, Classpath.class.getClassLoader()));
    }
}
