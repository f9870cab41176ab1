package dev.weir.internal.redis;

import java.nio.charset.StandardCharsets;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a script's table in order, as Lua's {@code unpack} does. Past its end, all is false or 0. */
public final class ScriptReply {

    private final Iterator<Object> elements;

    public ScriptReply(List<Object> table) {
        this.elements = table.iterator();
    }

    /** Returns an element of any reply as text, which is empty unless the element is a string. */
    public static String text(@Nullable Object element) {
        return element instanceof byte[] bytes ? new String(bytes, StandardCharsets.UTF_8) : "";
    }

    public long number() {
        return elements.hasNext() && elements.next() instanceof Long number ? number : 0;
    }

    /** Returns null for Lua's {@code false}. */
    public byte @Nullable [] bytes() {
        return elements.hasNext() && elements.next() instanceof byte[] bytes ? bytes : null;
    }
}
