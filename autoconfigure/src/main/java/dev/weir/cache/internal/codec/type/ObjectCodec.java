package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.io.SerializedString;

/** A record or class, as a JSON object of its fields. A record is rebuilt by its constructor, a class without one. */
final class ObjectCodec extends TypeCodec {

    /** A stored field. */
    record Member(Field field, SerializedString name, TypeCodec codec) {}

    private final Class<?> type;
    private final Member[] members;
    private final List<Field> transients;
    private final boolean unchangeable;
    private final @Nullable Function<@Nullable Object[], Object> recordMaker;
    private final Supplier<Object> blank;

    ObjectCodec(Class<?> type, List<Member> members, List<Field> transients) {
        super(Fields.areUnchangeable(fieldsOf(members), transients)
                && members.stream().allMatch(member -> member.codec().isImmutable()));
        this.type = type;
        this.members = members.toArray(Member[]::new);
        this.transients = transients;
        this.unchangeable = Fields.areUnchangeable(fieldsOf(members), transients);
        this.recordMaker = type.isRecord() ? Fields.recordMaker(type, fieldsOf(members)) : null;
        this.blank = Fields.instantiator(type, !transients.isEmpty());
    }

    private static List<Field> fieldsOf(List<Member> members) {
        return members.stream().map(Member::field).toList();
    }

    @Override
    void writeValue(Object value, Output out) {
        requireExactly(type, value);
        if (!out.enclosing().add(value)) {
            throw new UnfitException("refers back to the " + type.getSimpleName() + " that holds it");
        }
        out.json().writeStartObject();
        for (Member member : members) {
            out.json().writeName(member.name());
            LazyLoading.requireLoaded(value, member.field().getName());
            member.codec().write(get(member.field(), value), out);
        }
        out.json().writeEndObject();
        out.enclosing().remove(value);
    }

    @Override
    Object readValue(JsonParser in) {
        expect(in.currentToken(), JsonToken.START_OBJECT);
        @Nullable Object[] values = new Object[members.length];
        for (int i = 0; i < members.length; i++) {
            if (!in.nextName(members[i].name())) {
                throw new UnfitException("lacks the field " + members[i].name());
            }
            values[i] = members[i].codec().readNext(in);
        }
        expect(in.nextToken(), JsonToken.END_OBJECT);
        Object constant = isImmutable() ? constantWith(values) : null;
        return constant != null ? constant : create(values);
    }

    /** The JSON does not say whether it was a constant. A mutable one is never guessed, as callers would share it. */
    private @Nullable Object constantWith(@Nullable Object[] values) {
        for (Object constant : Constants.of(type).values()) {
            if (IntStream.range(0, values.length)
                    .allMatch(i -> Objects.equals(values[i], get(members[i].field(), constant)))) {
                return constant;
            }
        }
        return null;
    }

    @Override
    void compareValues(Object original, Object readBack) {
        requireExactly(type, readBack);
        boolean losesIdentity = Constants.nameOf(original) != null
                ? readBack != original
                : Constants.nameOf(readBack) != null && !original.equals(readBack);
        if (losesIdentity) {
            throw new UnfitException("cannot be told from a constant of its class by its fields");
        }
        for (Member member : members) {
            member.codec().compare(get(member.field(), original), get(member.field(), readBack));
        }
        for (Field field : transients) {
            Fields.requireSameTransient(field, original, readBack);
        }
    }

    @Override
    Object copyValue(Object value) {
        @Nullable Object[] values = new Object[members.length];
        boolean shareable = unchangeable;
        for (int i = 0; i < members.length; i++) {
            Object part = get(members[i].field(), value);
            values[i] = members[i].codec().copy(part);
            shareable &= values[i] == part;
        }
        return shareable ? value : create(values);
    }

    private Object create(@Nullable Object[] values) {
        if (recordMaker != null) {
            return recordMaker.apply(values);
        }
        Object value = blank.get();
        for (int i = 0; i < members.length; i++) {
            ReflectionUtils.setField(members[i].field(), value, values[i]);
        }
        return value;
    }

    private static @Nullable Object get(Field field, Object owner) {
        return ReflectionUtils.getField(field, owner);
    }
}
