package dev.weir.autoconfigure.internal.boot;

/** Boot 3.5 has no groups of interface clients. Each is made from a client, which has its limits already. */
public class HttpServiceGroups {}
