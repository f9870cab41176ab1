package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Fields;
import dev.weir.cache.internal.codec.type.JsonBytes;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.ObjectStreamConstants;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * A {@code Serializable} object that only its own serial form can store. Java serialization writes that one object, and
 * the objects that it refers to become parts. So they need not be {@code Serializable}, and each is checked as any
 * other is. The first part is the serialized bytes, and the last are the fields that serialization skips.
 */
final class SerializedNode extends NodeCodec {
    private static final int MAX_DEPTH = 16;
    private static final String BACK_REFERENCE = (char) ObjectStreamConstants.TC_REFERENCE + "\0";

    /** Stands for a part in the serialized bytes. Its class name is part of the stored format. */
    private record Part(int index) implements Serializable {}

    private final Class<?> type;
    private final Trust trusted;
    private final SerialClass serial;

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
        this.serial = new SerialClass(type);
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        return serialize(value, writing.maxBytes(), writing.trusted()::stored);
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
        serial.skipped.forEach(field -> parts.add(ReflectionUtils.getField(field, value)));
        return parts.toArray();
    }

    @Override
    public Object build(@Nullable Object[] parts) {
        try (Input in = new Input((byte[]) Objects.requireNonNull(parts[0]), parts)) {
            Object value = Objects.requireNonNull(in.readObject());
            Assert.isTrue(in.repeatsLeft >= 0, "The bytes repeat more parts than were counted");
            // Such an array could be the serialized bytes of any number of other objects, each to be parsed again.
            Assert.isTrue(!(value instanceof byte[]), "The bytes hold only bytes");
            for (int i = 0; i < serial.skipped.size(); i++) {
                ReflectionUtils.setField(serial.skipped.get(i), value, parts[parts.length - serial.skipped.size() + i]);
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
     * Counts the back references that follow the first {@link Part}, as each may repeat one. Every later part has one
     * for its class, which is not counted. {@link Input} refuses bytes that repeat more parts than this.
     */
    @Override
    public int repeats(byte[] first, int parts) {
        String bytes = new String(first, StandardCharsets.ISO_8859_1);
        int from = bytes.indexOf(Part.class.getName());
        int references = from < 0 ? 0 : StringUtils.countOccurrencesOf(bytes.substring(from), BACK_REFERENCE);
        return Math.max(0, references - Math.max(0, parts - serial.skipped.size() - 2));
    }

    @Override
    public void verify(Object original, @Nullable Object[] parts, Object built) {
        BooleanSupplier sameBytes =
                () -> Objects.deepEquals(parts[0], serialize(built, Long.MAX_VALUE, unused -> {})[0]);
        serial.verify(original, built, parts.length > 1, sameBytes);
    }

    /**
     * Whether an object stays in the bytes. An inner object does, as it and its owner each need the other to be built.
     */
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
            SerialClass.membersOf(owner).stream()
                    .filter(Object[].class::isInstance)
                    .forEach(members::add);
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

        /**
         * A hash table has spare slots, so all arrays together may have somewhat more elements than there are bytes.
         */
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
