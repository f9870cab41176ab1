package dev.weir.internal.aop;

import dev.weir.internal.kotlin.KotlinFunctions;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.Aware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ReflectionUtils;

/** Finds annotations and declarations among a class's supertypes. */
public final class Hierarchy {

    static final String WEB = "org.springframework.web.bind.annotation.";

    /** Methods that a framework calls. A class's annotation skips them, or it would refuse a refusal's own handler. */
    private static final List<String> CALLBACKS = List.of(
            WEB + "ExceptionHandler",
            WEB + "InitBinder",
            WEB + "ModelAttribute",
            "org.springframework.beans.factory.annotation.Autowired",
            "org.springframework.beans.factory.annotation.Value",
            "jakarta.inject.Inject",
            "jakarta.annotation.Resource",
            "jakarta.annotation.PostConstruct",
            "jakarta.annotation.PreDestroy");

    private Hierarchy() {}

    /** Returns whether a class may have an annotated method. This quick look spares most beans the thorough one. */
    static boolean mayHave(Class<?> beanClass, List<Class<? extends Annotation>> annotations) {
        return of(beanClass)
                .flatMap(owner -> Stream.<AnnotatedElement>concat(Stream.of(owner), declaredMethods(owner)))
                .filter(element -> element.getDeclaredAnnotations().length > 0)
                .map(MergedAnnotations::from)
                .anyMatch(found -> annotations.stream().anyMatch(found::isPresent));
    }

    /**
     * Returns the method, then each that it overrides or implements, also where a base class does so for a subclass.
     */
    static List<Method> declarations(Class<?> type, Method method) {
        Stream<Method> overridden = of(type).flatMap(Hierarchy::declaredMethods)
                .filter(other -> other.getName().equals(method.getName())
                        && !other.isBridge()
                        && AopUtils.getMostSpecificMethod(other, type).equals(method));
        Stream<Method> bridged = method.isBridge() ? KotlinFunctions.bridgedBy(method) : Stream.empty();
        return Stream.of(Stream.of(method), bridged, overridden)
                .flatMap(Function.identity())
                .distinct()
                .toList();
    }

    /** Returns the types whose own annotations cover a method, nearest first. An interface covers only its methods. */
    static Stream<Class<?>> covering(Class<?> type, Method method) {
        if (Modifier.isPrivate(method.getModifiers())
                || Modifier.isStatic(method.getModifiers())
                || method.isSynthetic()
                || ReflectionUtils.isObjectMethod(method)
                || (Modifier.isFinal(method.getModifiers()) && method.getDeclaringClass() != type)) {
            return Stream.empty();
        }
        List<Class<?>> declaring = declarations(type, method).stream()
                .<Class<?>>map(Method::getDeclaringClass)
                .toList();
        if (declaring.stream().anyMatch(Hierarchy::isLifecycle)
                || (!has(method, WEB + "RequestMapping") && CALLBACKS.stream().anyMatch(name -> has(method, name)))) {
            return Stream.empty();
        }
        return Stream.concat(
                of(type).filter(owner -> !owner.isInterface()),
                of(type).filter(owner ->
                        owner.isInterface() && declaring.stream().anyMatch(other -> other.isAssignableFrom(owner))));
    }

    /** Returns the annotations of the first element that has any. */
    static <A extends Annotation> List<A> first(Stream<? extends AnnotatedElement> elements, Class<A> annotation) {
        return elements.map(element -> MergedAnnotations.from(element).stream(annotation)
                        .map(found -> found.synthesize())
                        .toList())
                .filter(found -> !found.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    /** Looks an annotation up by name, as its class may be missing. */
    static boolean has(AnnotatedElement element, String annotation) {
        return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).isPresent(annotation);
    }

    /** Returns the names of a type and its supertypes, without the JDK's. */
    public static Stream<String> names(Class<?> type) {
        return of(type).map(Class::getName);
    }

    private static boolean isLifecycle(Class<?> type) {
        return type == InitializingBean.class
                || type == DisposableBean.class
                || (Aware.class.isAssignableFrom(type) && type.getName().endsWith("Aware"));
    }

    /** A class that names a missing optional dependency cannot be looked into, or proxied. */
    private static Stream<Method> declaredMethods(Class<?> owner) {
        try {
            return Arrays.stream(owner.getDeclaredMethods());
        } catch (LinkageError missing) {
            return Stream.empty();
        }
    }

    private static Stream<Class<?>> of(Class<?> type) {
        if (type.getName().startsWith("java.")) {
            return Stream.empty();
        }
        Stream<Class<?>> parents =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()));
        return Stream.concat(Stream.of(type), parents.flatMap(Hierarchy::of)).distinct();
    }
}
