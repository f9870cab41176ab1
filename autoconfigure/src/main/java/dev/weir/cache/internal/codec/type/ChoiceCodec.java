package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.List;
import java.util.Objects;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * A declared type with a closed list of possible classes, as {@code [position in the list, value]}. The list is part
 * of the shape, so stored text never names a class to instantiate.
 */
final class ChoiceCodec extends TypeCodec {

    record Option(Class<?> type, TypeCodec codec) {}

    private final Class<?> declared;
    private final Option[] options;

    ChoiceCodec(Class<?> declared, List<Option> options) {
        super(options.stream().allMatch(option -> option.codec().isImmutable()));
        this.declared = declared;
        this.options = options.toArray(Option[]::new);
    }

    @Override
    void writeValue(Object value, Output out) {
        int position = positionOf(value);
        out.json().writeStartArray();
        out.json().writeNumber(position);
        options[position].codec().write(value, out);
        out.json().writeEndArray();
    }

    @Override
    Object readValue(JsonParser in) {
        expect(in.currentToken(), JsonToken.START_ARRAY);
        Object value = options[in.nextIntValue(-1)].codec().readNext(in);
        expect(in.nextToken(), JsonToken.END_ARRAY);
        return Objects.requireNonNull(value);
    }

    @Override
    void compareValues(Object original, Object readBack) {
        int position = positionOf(original);
        if (!options[position].type().isInstance(readBack)) {
            throw UnfitException.changed();
        }
        options[position].codec().compare(original, readBack);
    }

    @Override
    Object copyValue(Object value) {
        return Objects.requireNonNull(options[positionOf(value)].codec().copy(value));
    }

    private int positionOf(Object value) {
        for (int i = 0; i < options.length; i++) {
            if (options[i].type() == value.getClass()) {
                return i;
            }
        }
        for (int i = 0; i < options.length; i++) {
            if (options[i].type().isInstance(value)) {
                return i;
            }
        }
        throw new UnfitException(
                "is a " + value.getClass().getName() + " where only " + declared.getName() + " is declared");
    }
}
