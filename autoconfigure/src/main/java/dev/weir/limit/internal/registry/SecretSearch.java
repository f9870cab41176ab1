package dev.weir.limit.internal.registry;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.SecretNames;
import dev.weir.internal.key.KeyEncoder;
import java.lang.reflect.Modifier;
import java.lang.reflect.TypeVariable;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * One search of a key expression for a name that marks a credential. It reads only declarations, and no values, so that
 * every node hashes the same limits' keys from its first call on.
 */
final class SecretSearch {

    /** A parameter that is a whole element of a list, as both are in <code>{#shop, #login}</code>. */
    private static final Pattern LISTED_PARAMETER = Pattern.compile("[{,]\\s*#(\\w+)\\s*(?=[,}])");

    private final KeyEncoder keys;
    private final Set<Class<?>> searched = new HashSet<>();

    SecretSearch(KeyEncoder keys) {
        this.keys = keys;
    }

    boolean findsOneIn(Expr key, @Nullable AdvisedMethod method) {
        if (SecretNames.areIn(key.text()) || findsOneIn(key.type())) {
            return true;
        }
        return method != null
                && (SecretNames.areIn(method, key.parameters())
                        || listedTypes(key, method).anyMatch(this::findsOneIn));
    }

    private static Stream<ResolvableType> listedTypes(Expr key, AdvisedMethod method) {
        return LISTED_PARAMETER
                .matcher(key.text())
                .results()
                .map(parameter -> method.parameterIndex(parameter.group(1)))
                .filter(index -> index >= 0)
                .map(method::parameterType);
    }

    /** A type with a converter is not searched, as its fields are no part of the key. */
    private boolean findsOneIn(ResolvableType declared) {
        Class<?> type = declared.toClass();
        if (type.isArray()) {
            return findsOneIn(declared.getComponentType());
        }
        if (type.isEnum() || keys.hasConverter(type)) {
            return false;
        }
        Stream<ResolvableType> arguments =
                Stream.of(declared.getGenerics()).filter(argument -> !(argument.getType() instanceof TypeVariable));
        return arguments.anyMatch(this::findsOneIn) || findsOneInFields(type);
    }

    private boolean findsOneInFields(@Nullable Class<?> type) {
        if (type == null || type.getName().startsWith("java.") || !searched.add(type)) {
            return false;
        }
        return SecretNames.areIn(type)
                || Stream.of(type.getDeclaredFields())
                        .filter(field -> !Modifier.isStatic(field.getModifiers()))
                        .anyMatch(field -> findsOneIn(ResolvableType.forField(field)))
                || findsOneInFields(type.getSuperclass());
    }
}
