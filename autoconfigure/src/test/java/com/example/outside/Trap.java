package com.example.outside;

import java.io.Serializable;

/** A class outside the application's packages, which shows whether it has been initialised. */
public class Trap implements Serializable {
    public static final String PROPERTY = "weir.test.trap";
    public static final Trap INSTANCE = new Trap();
    private static final long serialVersionUID = 1L;

    static {
        System.setProperty(PROPERTY, "initialised");
    }
}
