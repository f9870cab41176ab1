package dev.weir.internal.config;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.apache.commons.logging.LogFactory;
import org.springframework.asm.ClassReader;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/** Finds the names that a class may open a limit or a cache by, before it has done so. */
public final class ClassTexts {

    private static final int STRING_CONSTANT = 8;

    private ClassTexts() {}

    /** Returns a class's string constants, or none if it has no class file. */
    public static Set<String> in(Class<?> type) {
        Set<String> texts = new HashSet<>();
        try {
            ClassReader file = new ClassReader(
                    new ClassPathResource(ClassUtils.getClassFileName(type), type).getContentAsByteArray());
            char[] buffer = new char[file.getMaxStringLength()];
            for (int i = 1; i < file.getItemCount(); i++) {
                if (file.getItem(i) > 0 && file.readByte(file.getItem(i) - 1) == STRING_CONSTANT) {
                    texts.add(String.valueOf(file.readConst(i, buffer)));
                }
            }
        } catch (IOException unreadable) {
            LogFactory.getLog(ClassTexts.class).debug("Cannot look for names in " + type, unreadable);
        }
        return texts;
    }
}
