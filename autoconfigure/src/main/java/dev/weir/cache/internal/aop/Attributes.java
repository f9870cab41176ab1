package dev.weir.cache.internal.aop;

import dev.weir.cache.Cached;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.Lifetime;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expr.Stage;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Reads the attributes of one method's annotations. Each is null if it is unset, or has a mistake, which is noted. */
record Attributes(AdvisedMethod site, Expressions expressions, KeyEncoder encoder, Problems problems) {

    @Nullable
    String name(String raw) {
        String name = text("name", raw);
        String why = name == null ? null : Names.whyInvalid(name);
        if (why != null) {
            problems.add(site, why);
            return null;
        }
        return name;
    }

    Map<Lifetime, Duration> lifetimes(Cached cached) {
        Map<Lifetime, Duration> lifetimes = new EnumMap<>(Lifetime.class);
        for (Lifetime which : Lifetime.values()) {
            String where = site + ": " + which.attribute;
            String text = text(which.attribute, which.inAnnotation.apply(cached));
            Duration value = text == null ? null : problems.attempt(where, () -> Durations.parse(text));
            String why = value == null ? null : CachePolicies.whyInvalid(which, value);
            if (why != null) {
                problems.add(where, why);
            } else if (value != null) {
                lifetimes.put(which, value);
            }
        }
        return lifetimes;
    }

    @Nullable
    Expr expression(String attribute, String raw, Stage stage) {
        return expressions.parse(site, attribute, text(attribute, raw), site, stage, problems);
    }

    @Nullable
    Expr condition(String attribute, String raw, Stage stage) {
        return expressions.parseCondition(site, attribute, text(attribute, raw), site, stage, problems);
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
                problems.add(
                        site, "each \"" + keys.text() + "\" must give a collection or an array. For one key, use key");
            } else {
                checkUsable("each \"" + keys.text() + "\"", element);
            }
        }
        return keys;
    }

    List<Expr> tags(String[] raws, Stage stage) {
        List<Expr> tags = new ArrayList<>();
        for (String raw : raws) {
            Expr tag = expression("tags", raw, stage);
            if (tag != null) {
                checkUsable("tags \"" + tag.text() + "\"", tag.type());
                tags.add(tag);
            } else if (raw.isBlank()) {
                problems.add(site, "tags has a blank expression. Write one such as \"'shop:' + #id\", or remove it");
            }
        }
        return List.copyOf(tags);
    }

    void checkArgumentsAsKey() {
        for (int i = 0; i < site.method().getParameterCount(); i++) {
            checkUsable("with no key, all arguments are the key", site.parameterType(i));
        }
    }

    private void checkUsable(String what, ResolvableType type) {
        String why = encoder.whyUnusable(type);
        if (why != null) {
            problems.add(site, what + ": " + why);
        }
    }

    private @Nullable String text(String attribute, String raw) {
        return expressions.text(site, attribute, raw, problems);
    }
}
