package dev.weir.internal.aop;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotationPredicates;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A method of a bean, as the user wrote it: with no proxy class or bridge method in the way.
 *
 * @param type the bean's class, or its interface when it has no class of its own, as a repository does
 */
public record Site(Class<?> type, Method method) {

    private static final String WEB = "org.springframework.web.bind.annotation.";

    public static Site of(Method invoked, Class<?> beanClass) {
        Class<?> type = ClassUtils.getUserClass(beanClass);
        if (Proxy.isProxyClass(type) || ClassUtils.isLambdaClass(type)) {
            type = Arrays.stream(type.getInterfaces())
                    .filter(invoked.getDeclaringClass()::isAssignableFrom)
                    .findFirst()
                    .orElse(invoked.getDeclaringClass());
        }
        return new Site(type, AopUtils.getMostSpecificMethod(invoked, type));
    }

    /** Returns whether a class may have such a site. This quick look spares most beans the thorough one. */
    static boolean anyIn(Class<?> beanClass, List<Class<? extends Annotation>> annotations) {
        return hierarchy(beanClass)
                .flatMap(owner -> Stream.<AnnotatedElement>concat(Stream.of(owner), declaredMethods(owner)))
                .filter(element -> element.getDeclaredAnnotations().length > 0)
                .map(MergedAnnotations::from)
                .anyMatch(found -> annotations.stream().anyMatch(found::isPresent));
    }

    /** Returns the annotations on the nearest declaration of this method that has any. */
    public <A extends Annotation> List<A> onMethod(Class<A> annotation) {
        return declarations().stream()
                .map(declaration -> find(declaration, annotation))
                .filter(found -> !found.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    /** Returns the annotations on the class, if this is one of the methods that such an annotation covers. */
    public <A extends Annotation> List<A> onClass(Class<A> annotation) {
        List<A> found = find(type, annotation);
        return found.isEmpty() || isCoveredByClass() ? found : List.of();
    }

    boolean hasAny(List<Class<? extends Annotation>> annotations) {
        return annotations.stream()
                .anyMatch(a -> !onMethod(a).isEmpty() || !onClass(a).isEmpty());
    }

    public String defaultName() {
        return Names.kebab(ClassUtils.getShortName(type).replaceFirst(".*\\.", "")) + "-"
                + Names.kebab(method.getName());
    }

    public ResolvableType returnType() {
        return ResolvableType.forMethodReturnType(method, type);
    }

    public ReturnKind returnKind() {
        return ReturnKind.of(method.getReturnType());
    }

    /** Returns the declared type of the result, inside any future, {@code Mono} or {@code Flux}. */
    public ResolvableType valueType() {
        return returnKind() == ReturnKind.PLAIN ? returnType() : returnType().getGeneric();
    }

    /** Returns the declared type of {@code #result}, which is also taken out of an {@code Optional}. */
    ResolvableType resultType() {
        return valueType().toClass() == Optional.class ? valueType().getGeneric() : valueType();
    }

    public ResolvableType parameterType(int index) {
        return ResolvableType.forMethodParameter(method, index, type);
    }

    /** Returns the index of the parameter that an expression calls {@code #name}, or -1. */
    int parameterIndex(String name) {
        for (Method declaration : declarations()) {
            int index = parameterNames(declaration).indexOf(name);
            if (index >= 0) {
                return index;
            }
        }
        int index = name.matches("[pa]\\d{1,3}") ? Integer.parseInt(name.substring(1)) : -1;
        return index < method.getParameterCount() ? index : -1;
    }

    /** Returns no names when the class was compiled without them. */
    List<String> parameterNames() {
        return parameterNames(method);
    }

    /** Returns whether a web framework calls this method to answer a request. */
    public boolean isRequestHandler() {
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        return annotations.isPresent(WEB + "RequestMapping")
                || annotations.isPresent("org.springframework.web.service.annotation.HttpExchange");
    }

    /** Returns why no proxy can advise this method, or null if one can. */
    @Nullable
    String whyNotAdvisable() {
        for (int modifier : new int[] {Modifier.PRIVATE, Modifier.STATIC, Modifier.FINAL}) {
            if ((method.getModifiers() & modifier) != 0) {
                return "no proxy can advise a %1$s method. Remove '%1$s', and call the method from another bean"
                        .formatted(Modifier.toString(modifier));
            }
        }
        if (Modifier.isFinal(type.getModifiers())) {
            return "no proxy can advise a final class or a record. Make " + type.getSimpleName() + " a non-final class";
        }
        return KotlinDetector.isSuspendingFunction(method)
                ? "Kotlin suspend functions are not supported. Return a Mono or a CompletableFuture"
                : null;
    }

    private boolean isCoveredByClass() {
        if (Modifier.isPrivate(method.getModifiers())
                || Modifier.isStatic(method.getModifiers())
                || method.isSynthetic()
                || ReflectionUtils.isObjectMethod(method)
                || (Modifier.isFinal(method.getModifiers()) && method.getDeclaringClass() != type)) {
            return false;
        }
        // A controller's helpers run as part of a request: a refusal's own handler must not be refused.
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        return isRequestHandler()
                || !(annotations.isPresent(WEB + "ExceptionHandler")
                        || annotations.isPresent(WEB + "InitBinder")
                        || annotations.isPresent(WEB + "ModelAttribute"));
    }

    /** The method, then each that it overrides or implements, also where a base class does so for a subclass. */
    private List<Method> declarations() {
        return Stream.concat(
                        Stream.of(method),
                        hierarchy(type)
                                .flatMap(Site::declaredMethods)
                                .filter(other -> other.getName().equals(method.getName())
                                        && !other.isBridge()
                                        && AopUtils.getMostSpecificMethod(other, type)
                                                .equals(method)))
                .distinct()
                .toList();
    }

    /** A class that names a missing optional dependency cannot be looked into, or proxied. */
    private static Stream<Method> declaredMethods(Class<?> owner) {
        try {
            return Arrays.stream(owner.getDeclaredMethods());
        } catch (LinkageError missing) {
            return Stream.empty();
        }
    }

    private static Stream<Class<?>> hierarchy(Class<?> type) {
        if (type.getName().startsWith("java.")) {
            return Stream.empty();
        }
        Stream<Class<?>> parents =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()));
        return Stream.concat(Stream.of(type), parents.flatMap(Site::hierarchy)).distinct();
    }

    private static List<String> parameterNames(Method declaration) {
        @Nullable String[] names = new DefaultParameterNameDiscoverer().getParameterNames(declaration);
        return names == null
                ? List.of()
                : Arrays.stream(names).map(String::valueOf).toList();
    }

    private static <A extends Annotation> List<A> find(AnnotatedElement element, Class<A> annotation) {
        return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).stream(annotation)
                .filter(MergedAnnotationPredicates.firstRunOf(MergedAnnotation::getAggregateIndex))
                .map(MergedAnnotation::synthesize)
                .toList();
    }

    @Override
    public String toString() {
        return Arrays.stream(method.getParameterTypes())
                .map(Class::getSimpleName)
                .collect(Collectors.joining(", ", ClassUtils.getShortName(type) + "." + method.getName() + "(", ")"));
    }
}
