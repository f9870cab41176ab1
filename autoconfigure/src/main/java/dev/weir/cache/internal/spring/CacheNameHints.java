package dev.weir.cache.internal.spring;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.cache.CacheManager;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/** Finds the names that a bean may pass to a {@code CacheManager}. Most managers learn a name only when it is first used. */
final class CacheNameHints {
    private static final Log LOG = LogFactory.getLog(CacheNameHints.class);

    private CacheNameHints() {}

    /** Returns the string constants of a class that has a manager in a field. */
    static Set<String> in(Class<?> type) {
        Set<String> texts = new HashSet<>();
        try {
            if (Stream.of(type.getDeclaredFields())
                    .noneMatch(field -> CacheManager.class.isAssignableFrom(field.getType()))) {
                return texts;
            }
            new ClassReader(new ClassPathResource(ClassUtils.getClassFileName(type), type).getContentAsByteArray())
                    .accept(
                            new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                                @Override
                                public MethodVisitor visitMethod(
                                        int access,
                                        String name,
                                        String descriptor,
                                        @Nullable String signature,
                                        String @Nullable [] exceptions) {
                                    return new MethodVisitor(SpringAsmInfo.ASM_VERSION) {
                                        @Override
                                        public void visitLdcInsn(Object constant) {
                                            if (constant instanceof String text) {
                                                texts.add(text);
                                            }
                                        }
                                    };
                                }
                            },
                            ClassReader.SKIP_DEBUG);
        } catch (IOException | LinkageError unreadable) {
            LOG.debug("Cannot look for cache names in " + type, unreadable);
        }
        return texts;
    }
}
