package com.example.outside;

import java.io.Serializable;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Harmless classes outside the application's packages. Each that is named "Of…" shows one way to reach a class. */
public final class Canaries {
    public static final Set<Class<?>> INITIALISED = ConcurrentHashMap.newKeySet();

    private Canaries() {}

    /** A class with its own serial form, which tests store. */
    public static class Owner implements Serializable {
        private static final long serialVersionUID = 1L;

        private Object readResolve() {
            return this;
        }
    }

    public static class Base implements Serializable {
        private static final long serialVersionUID = 1L;
    }

    /** A class with its own serial form, which tests declare. */
    public static class Heir extends Base {
        private static final long serialVersionUID = 1L;

        private Object readResolve() {
            return this;
        }
    }

    public static class OfArray implements Serializable {
        private static final long serialVersionUID = 1L;

        static {
            INITIALISED.add(OfArray.class);
        }
    }

    public static class OfField implements Serializable {
        private static final long serialVersionUID = 1L;

        static {
            INITIALISED.add(OfField.class);
        }
    }

    public static class OfPackage implements Serializable {
        private static final long serialVersionUID = 1L;

        static {
            INITIALISED.add(OfPackage.class);
        }
    }

    public static class OfName implements Serializable {
        private static final long serialVersionUID = 1L;

        static {
            INITIALISED.add(OfName.class);
        }
    }

    public static class OfParameter implements Serializable {
        private static final long serialVersionUID = 1L;

        static {
            INITIALISED.add(OfParameter.class);
        }
    }

    public static class OfSibling extends Base {
        private static final long serialVersionUID = 1L;

        static {
            INITIALISED.add(OfSibling.class);
        }
    }
}
