package dev.weir.internal.redis;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.springframework.core.io.ClassPathResource;

/** The text of a Lua script and its digest. Keep one in a constant. */
@SuppressWarnings("ArrayRecordComponent") // They are sent with each call, so they are encoded once.
public record Script(String name, String text, byte[] body, byte[] digest) {

    Script(String name, String text) {
        this(name, text, Args.of(text), Args.of(Base16.digest(Args.of(text))));
    }

    /** Reads the resources that lie beside {@code owner} and joins them in order. The last one names the script. */
    public static Script of(Class<?> owner, String... luaResources) {
        StringBuilder text = new StringBuilder();
        for (String resource : luaResources) {
            try {
                text.append(new ClassPathResource(resource, owner).getContentAsString(StandardCharsets.UTF_8));
                text.append('\n');
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot read " + resource + " beside " + owner.getName(), e);
            }
        }
        return new Script(luaResources[luaResources.length - 1], text.toString());
    }

    public Script between(Script beginning, Script ending) {
        return new Script(name, beginning.text + text + ending.text);
    }

    @Override
    public String toString() {
        return name;
    }
}
