package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Fields;
import dev.weir.cache.internal.codec.type.JsonBytes;
import dev.weir.internal.key.Equality;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Externalizable;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.ObjectStreamConstants;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * A {@code Serializable} object that only its own serial form can store. Java serialization writes that one object, and
 * the objects that it refers to become parts. So they need not be {@code Serializable}, and each is checked as any
 * other is. The first part is the serialized bytes.
 */
final class SerializedNode extends NodeCodec {
    private static final int MAX_DEPTH = 16;
    private static final String BACK_REFERENCE = (char) ObjectStreamConstants.TC_REFERENCE + "\0";
    private static final Pattern JSON_TREE =
            Pattern.compile("(tools|com\\.fasterxml)\\.jackson\\.databind\\.node\\.\\w+");

    /** Stands for a part in the serialized bytes. Its class name is part of the stored format. */
    private record Part(int index) implements Serializable {}

    private final Class<?> type;
    private final Trust trusted;
    private final boolean hasWriteReplace;

    /** Those of superclasses that are not {@code Serializable}. Serialization skips them, so they are the last parts. */
    private final List<Field> skipped;

    /** Those that their class does nothing to restore. */
    private final List<Field> lostTransients;

    SerializedNode(Class<?> type, Trust trusted) {
        // The JDK keeps its serial forms from one version to the next, whatever becomes of its fields.
        super(
                "serial",
                type,
                structureOf(Fields.of(type).stream()
                        .filter(field -> !TrustedClasses.isJdk(field.getDeclaringClass()))
                        .toList()),
                false);
        this.type = type;
        this.trusted = trusted;
        this.hasWriteReplace = ReflectionUtils.findMethod(type, "writeReplace") != null;
        List<Field> open = hasWriteReplace
                ? List.of()
                : Fields.of(type).stream().filter(TrustedClasses::isOpen).toList();
        this.skipped = open.stream()
                .filter(field -> !Modifier.isTransient(field.getModifiers())
                        && !Serializable.class.isAssignableFrom(field.getDeclaringClass()))
                .toList();
        boolean restores = Stream.<Class<?>>iterate(type, above -> !TrustedClasses.isJdk(above), Class::getSuperclass)
                .flatMap(own -> Stream.of(own.getDeclaredMethods()))
                .anyMatch(method -> method.getName().matches("read(Object|External|Resolve)"));
        this.lostTransients = open.stream()
                .filter(field -> !restores
                        && Modifier.isTransient(field.getModifiers())
                        && !Collection.class.isAssignableFrom(field.getType())
                        && !Map.class.isAssignableFrom(field.getType()))
                .toList();
    }

    static boolean isJsonTree(Class<?> type) {
        return JSON_TREE.matcher(type.getName()).matches();
    }

    /** Whether a {@code Serializable} class has a say in how it is written or read. */
    static boolean hasOwnForm(Class<?> type) {
        return Externalizable.class.isAssignableFrom(type)
                || ReflectionUtils.findMethod(type, "writeObject", ObjectOutputStream.class) != null
                || ReflectionUtils.findMethod(type, "readObject", ObjectInputStream.class) != null
                || ReflectionUtils.findMethod(type, "writeReplace") != null
                || ReflectionUtils.findMethod(type, "readResolve") != null;
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        return serialize(value, writing.maxBytes(), writing::stores);
    }

    private @Nullable Object[] serialize(Object value, long maxBytes, Consumer<Class<?>> written) {
        List<@Nullable Object> parts = new ArrayList<>();
        parts.add(null);
        ByteArrayOutputStream bytes = JsonBytes.bounded(maxBytes);
        try (Output out = new Output(bytes, parts, value, written)) {
            out.writeObject(value);
        } catch (IOException failure) {
            throw new UnfitException(
                    "is a " + type.getName() + " that Java serialization cannot write", false, failure);
        }
        parts.set(0, bytes.toByteArray());
        skipped.forEach(field -> parts.add(ReflectionUtils.getField(field, value)));
        return parts.toArray();
    }

    @Override
    public Object build(@Nullable Object[] parts) {
        try (Input in = new Input((byte[]) Objects.requireNonNull(parts[0]), parts)) {
            Object value = Objects.requireNonNull(in.readObject());
            Assert.isTrue(in.repeatsLeft >= 0, "The bytes repeat more parts than were counted");
            // Bytes that were not spelled out could be the first part of any number of nodes.
            Assert.isTrue(!(value instanceof byte[]), "The bytes hold only bytes");
            for (int i = 0; i < skipped.size(); i++) {
                ReflectionUtils.setField(skipped.get(i), value, parts[parts.length - skipped.size() + i]);
            }
            return value;
        } catch (IOException | ClassNotFoundException failure) {
            throw new UnfitException("is a " + type.getName() + " that Java serialization cannot read", false, failure);
        }
    }

    @Override
    public boolean hashes(int part) {
        return true;
    }

    /**
     * Counts what looks like a back reference from the first part on, less the one by which each later part names its
     * class. That is never too few for bytes that Weir wrote, and {@link Input} holds any others to it.
     */
    @Override
    public int repeats(byte[] first, int parts) {
        String bytes = new String(first, StandardCharsets.ISO_8859_1);
        int from = bytes.indexOf(Part.class.getName());
        int references = from < 0 ? 0 : StringUtils.countOccurrencesOf(bytes.substring(from), BACK_REFERENCE);
        return Math.max(0, references - Math.max(0, parts - skipped.size() - 2));
    }

    /** Members have been verified as parts. They may have no {@code equals}, and then their container's is no test. */
    @Override
    public void verify(Object original, @Nullable Object[] parts, Object built) {
        ContainerNode.requireMembersFound(built);
        lostTransients.forEach(field -> Fields.requireSameTransient(field, original, built));
        boolean same;
        if (ContainerNode.sizeOf(original) >= 0) {
            same = ContainerNode.sizeOf(original) == ContainerNode.sizeOf(built)
                    && jsonTreesIn(original).equals(jsonTreesIn(built));
        } else if (!type.isInstance(built)) {
            // Without writeReplace, the original was itself the serial stand-in of a part.
            same = !hasWriteReplace || !Equality.isOwn(type) || original.equals(built);
        } else if (parts.length == 1 && Equality.isOwn(type)) {
            same = original.equals(built);
        } else {
            same = Objects.deepEquals(parts[0], serialize(built, Long.MAX_VALUE, unused -> {})[0])
                    || original.equals(built);
        }
        if (!same) {
            throw new UnfitException("is a " + type.getName() + " that differs after Java serialization");
        }
    }

    /** Java serialization turns them into text before Weir sees them. */
    private static Set<?> jsonTreesIn(Object container) {
        return membersOf(container).stream()
                .filter(member -> member != null && isJsonTree(member.getClass()))
                .collect(Collectors.toSet());
    }

    private static Collection<?> membersOf(Object owner) {
        return owner instanceof Map<?, ?> map ? map.values() : owner instanceof Collection<?> items ? items : List.of();
    }

    /** What stays in the serialized bytes. An inner object refers back to its owner, so neither could be built first. */
    private boolean staysInside(Object object) {
        Class<?> inner = object.getClass();
        return object instanceof String
                || inner.isArray()
                || (inner.getEnclosingClass() != null
                        && inner.getEnclosingClass().isAssignableFrom(type)
                        && !Modifier.isStatic(inner.getModifiers())
                        && object instanceof Serializable);
    }

    private final class Output extends ObjectOutputStream {
        private final List<@Nullable Object> parts;
        private final Consumer<Class<?>> classes;
        private boolean pastOwner;

        /** An array that a collection merely holds is a part, as other objects may refer to it too. */
        private final Set<Object> members = Collections.newSetFromMap(new IdentityHashMap<>());

        Output(OutputStream bytes, List<@Nullable Object> parts, Object owner, Consumer<Class<?>> classes)
                throws IOException {
            super(bytes);
            membersOf(owner).stream().filter(Object[].class::isInstance).forEach(members::add);
            this.parts = parts;
            this.classes = classes;
            enableReplaceObject(true);
        }

        @Override
        protected Object replaceObject(Object object) {
            if (!pastOwner || (staysInside(object) && !members.contains(object))) {
                pastOwner = true;
                return object;
            }
            parts.add(object);
            return new Part(parts.size() - 1);
        }

        @Override
        protected void annotateClass(Class<?> written) {
            if (written != Part.class) {
                classes.accept(written);
            }
        }
    }

    private final class Input extends ObjectInputStream {
        private final @Nullable Object[] parts;
        private boolean sawOwner;

        /** A hash table has spare slots, so all arrays together may have somewhat more elements than there are bytes. */
        private long elementsLeft;

        /** Each part comes once, in order, with one mention of its class. Any other reference may be to a part. */
        private int repeatsLeft;

        private int nextPart = 1;
        private boolean sawPart;

        Input(byte[] bytes, @Nullable Object[] parts) throws IOException {
            super(new ByteArrayInputStream(bytes));
            this.parts = parts;
            this.elementsLeft = 1024 + 2L * bytes.length;
            this.repeatsLeft = repeats(bytes, parts.length);
            enableResolveObject(true);
            setObjectInputFilter(ObjectInputFilter.merge(this::check, getObjectInputFilter()));
        }

        private ObjectInputFilter.Status check(ObjectInputFilter.FilterInfo next) {
            elementsLeft -= Math.max(0, next.arrayLength());
            repeatsLeft -= sawPart && next.serialClass() == null ? 1 : 0;
            return next.depth() > MAX_DEPTH || elementsLeft < 0 || repeatsLeft < -1
                    ? ObjectInputFilter.Status.REJECTED
                    : ObjectInputFilter.Status.ALLOWED;
        }

        @Override
        protected Class<?> resolveClass(ObjectStreamClass named) {
            if (named.getName().equals(Part.class.getName())) {
                sawPart = true;
                repeatsLeft--;
                return Part.class;
            }
            // The bytes describe each superclass, whose code is the owner's too.
            for (Class<?> own = type; own != null; own = own.getSuperclass()) {
                if (own.getName().equals(named.getName())) {
                    return own;
                }
            }
            return trusted.toBuild(named.getName());
        }

        @Override
        protected Class<?> resolveProxyClass(String[] interfaces) throws IOException {
            throw new InvalidObjectException("A proxy is never stored");
        }

        /** Objects nested in the bytes would escape the graph's bound on the work of hashing them. */
        @Override
        protected @Nullable Object resolveObject(@Nullable Object object) throws IOException {
            if (object instanceof Part part) {
                if (part.index() == nextPart) {
                    nextPart++;
                    repeatsLeft++;
                }
                return parts[part.index()];
            }
            if (object != null && object.getClass() != type && object.getClass().isAssignableFrom(type)) {
                trusted.toBuild(object.getClass().getName());
            }
            if (object != null && !staysInside(object)) {
                if (sawOwner) {
                    throw new InvalidObjectException("The bytes hold more than one object");
                }
                sawOwner = true;
            }
            return object;
        }
    }
}
