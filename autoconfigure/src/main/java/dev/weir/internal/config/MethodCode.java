package dev.weir.internal.config;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.core.io.ClassPathResource;

/**
 * What the bytecode of one method shows.
 *
 * @param texts its string constants, with {@link #VARIABLE} for each part that is joined in
 * @param cacheNames the constants that it hands straight to {@code getCache}, which are not among the texts
 * @param casts the classes that it casts to, and {@link #NATIVE} if it casts a native cache
 * @param tests those that it tests with {@code instanceof}
 */
public record MethodCode(
        String name,
        List<String> texts,
        List<String> cacheNames,
        List<Invocation> calls,
        List<String> casts,
        List<String> tests) {

    public static final String NATIVE = "native";

    public static final char VARIABLE = '\u0001';

    /** A call of a method. Its owner is a class's name, with dots. */
    public record Invocation(String owner, String name, boolean isStatic) {}

    /** Returns the methods that a class declares, or none if it has no class file. */
    public static List<MethodCode> of(String className, @Nullable ClassLoader loader) {
        List<MethodCode> methods = new ArrayList<>();
        try {
            byte[] file = new ClassPathResource(className.replace('.', '/') + ".class", loader).getContentAsByteArray();
            new ClassReader(file)
                    .accept(
                            new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                                @Override
                                public MethodVisitor visitMethod(
                                        int access,
                                        String name,
                                        String type,
                                        @Nullable String generics,
                                        String @Nullable [] thrown) {
                                    MethodCode code = new MethodCode(
                                            name,
                                            new ArrayList<>(),
                                            new ArrayList<>(),
                                            new ArrayList<>(),
                                            new ArrayList<>(),
                                            new ArrayList<>());
                                    methods.add(code);
                                    return new Reader(code);
                                }
                            },
                            ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        } catch (IOException unreadable) {
            LogFactory.getLog(MethodCode.class).debug("Cannot read the code of " + className, unreadable);
        }
        return methods;
    }

    public static Stream<Invocation> callsOf(Class<?> type) {
        return of(type.getName(), type.getClassLoader()).stream().flatMap(code -> code.calls.stream());
    }

    private static final class Reader extends MethodVisitor {

        private final MethodCode code;
        private boolean textIsLast;
        private boolean nativeIsLast;

        Reader(MethodCode code) {
            super(SpringAsmInfo.ASM_VERSION);
            this.code = code;
        }

        @Override
        public void visitLdcInsn(Object constant) {
            textIsLast = constant instanceof String text && code.texts.add(text);
        }

        /** Joined text and lambdas are compiled to this. */
        @Override
        public void visitInvokeDynamicInsn(String name, String type, Handle bootstrap, Object... constants) {
            for (Object constant : constants) {
                visitLdcInsn(constant);
                if (constant instanceof Handle method) {
                    visitMethodInsn(
                            method.getTag() == Opcodes.H_INVOKESTATIC ? Opcodes.INVOKESTATIC : 0,
                            method.getOwner(),
                            method.getName(),
                            "",
                            false);
                }
            }
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
            if (textIsLast && name.equals("getCache")) {
                code.cacheNames.add(code.texts.remove(code.texts.size() - 1));
            }
            textIsLast = false;
            nativeIsLast = name.equals("getNativeCache");
            code.calls.add(new Invocation(owner.replace('/', '.'), name, opcode == Opcodes.INVOKESTATIC));
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            if (opcode == Opcodes.CHECKCAST) {
                code.casts.add(nativeIsLast ? NATIVE : type.replace('/', '.'));
            } else if (opcode == Opcodes.INSTANCEOF) {
                code.tests.add(type.replace('/', '.'));
            }
        }
    }
}
