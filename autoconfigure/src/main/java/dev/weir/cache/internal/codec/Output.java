package dev.weir.cache.internal.codec;

import java.util.Set;
import tools.jackson.core.JsonGenerator;

/**
 * One value being written.
 *
 * @param enclosing the objects that are open around the current place, by identity; meeting one again is a cycle
 */
record Output(JsonGenerator json, Set<Object> enclosing) {}
