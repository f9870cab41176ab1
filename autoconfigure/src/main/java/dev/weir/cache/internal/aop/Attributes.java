package dev.weir.cache.internal.aop;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expr.Stage;
import dev.weir.internal.key.KeyEncoder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Reads the attributes of one method's cache annotations. Each is null if it is unset or has a mistake. */
record Attributes(AdvisedMethod advised, AttributeReader reader, KeyEncoder encoder) {

    @Nullable
    String name(String raw) {
        return reader.name(reader.text("name", raw));
    }

    @Nullable
    Expr expression(String attribute, String raw, Stage stage) {
        return reader.expression(attribute, reader.text(attribute, raw), stage);
    }

    @Nullable
    Expr condition(String attribute, String raw, Stage stage) {
        return reader.condition(attribute, reader.text(attribute, raw), stage);
    }

    @Nullable
    Expr key(String raw, Stage stage) {
        Expr key = expression("key", raw, stage);
        if (key != null) {
            checkUsable("key \"" + key.text() + "\"", key.type());
        }
        return key;
    }

    /** The {@code each} of an invalidation. */
    @Nullable
    Expr keys(String raw) {
        Expr keys = expression("each", raw, Stage.AFTER_RETURN);
        if (keys != null && keys.type().toClass() != Object.class) {
            ResolvableType element = EachParameter.elementType(keys.type());
            if (element.equals(ResolvableType.NONE)) {
                reader.mistake("each \"" + keys.text() + "\" must give a collection or an array. For one key, use key");
            } else {
                checkUsable("each \"" + keys.text() + "\"", element);
            }
        }
        return keys;
    }

    Tags tags(String[] raws, Stage stage) {
        List<Expr> tags = new ArrayList<>();
        for (String raw : raws) {
            Expr tag = expression("tags", raw, stage);
            if (tag != null) {
                checkUsable("tags \"" + tag.text() + "\"", tag.type());
                tags.add(tag);
            } else if (raw.isBlank()) {
                reader.mistake("tags has a blank expression. Write one such as \"'shop:' + #id\", or remove it");
            }
        }
        return new Tags(List.copyOf(tags), encoder);
    }

    void checkArgumentsAsKey() {
        for (int i = 0; i < advised.parameterCount(); i++) {
            checkUsable("with no key, all arguments are the key", advised.parameterType(i));
        }
    }

    private void checkUsable(String what, ResolvableType type) {
        String why = encoder.whyUnusable(type);
        if (why != null) {
            reader.mistake(what + ": " + why);
        }
    }
}
