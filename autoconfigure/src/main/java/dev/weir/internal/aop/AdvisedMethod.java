package dev.weir.internal.aop;

import dev.weir.internal.config.Names;
import dev.weir.internal.kotlin.KotlinFunctions;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A method of a bean, as the user wrote it: with no proxy class or bridge method in the way.
 *
 * @param type the bean's class, or its interface when it has no class of its own, as a repository does
 */
public record AdvisedMethod(Class<?> type, Method method) {

    public static AdvisedMethod of(Method invoked, Class<?> beanClass) {
        Class<?> type = ClassUtils.getUserClass(beanClass);
        if (isGenerated(type)) {
            type = Arrays.stream(type.getInterfaces())
                    .filter(invoked.getDeclaringClass()::isAssignableFrom)
                    .findFirst()
                    .orElse(invoked.getDeclaringClass());
        }
        return new AdvisedMethod(type, AopUtils.getMostSpecificMethod(invoked, type));
    }

    /** Returns a bean's methods that have one of the annotations, on themselves or on their class. */
    public static List<AdvisedMethod> annotatedIn(Class<?> beanClass, List<Class<? extends Annotation>> annotations) {
        if (!Hierarchy.mayHave(beanClass, annotations)) {
            return List.of();
        }
        return Arrays.stream(methodsOf(ClassUtils.getUserClass(beanClass)))
                .map(method -> of(method, beanClass))
                .filter(advised -> advised.hasAny(annotations))
                .toList();
    }

    private static Method[] methodsOf(Class<?> type) {
        if (isGenerated(type)) {
            return Arrays.stream(type.getInterfaces())
                    .flatMap(implemented -> Arrays.stream(implemented.getMethods()))
                    .toArray(Method[]::new);
        }
        return type.isInterface()
                ? type.getMethods()
                : ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS);
    }

    /** Returns whether a class is a generated implementation of interfaces. Mockito copies annotations onto its own. */
    static boolean isGenerated(Class<?> type) {
        return Proxy.isProxyClass(type)
                || ClassUtils.isLambdaClass(type)
                || (type.getSuperclass() == Object.class && type.getName().contains("$MockitoMock$"));
    }

    /** Returns the annotations on the nearest declaration of this method that has any. */
    public <A extends Annotation> List<A> onMethod(Class<A> annotation) {
        return Hierarchy.first(Hierarchy.declarations(type, method).stream(), annotation);
    }

    /** Returns the annotations on the class, if this is one of the methods that such an annotation covers. */
    public <A extends Annotation> List<A> onClass(Class<A> annotation) {
        return Hierarchy.first(Hierarchy.covering(type, method), annotation);
    }

    public <A extends Annotation> List<A> onMethodOrClass(Class<A> annotation) {
        return Stream.concat(onMethod(annotation).stream(), onClass(annotation).stream())
                .toList();
    }

    public boolean hasAny(List<Class<? extends Annotation>> annotations) {
        return annotations.stream().anyMatch(a -> !onMethodOrClass(a).isEmpty());
    }

    public String defaultName() {
        return Names.kebab(ClassUtils.getShortName(type).replaceFirst(".*\\.", "")) + "-"
                + Names.kebab(method.getName());
    }

    /** Takes the name in the source, or the longer one that Kotlin may compile it to. */
    public boolean hasName(@Nullable String name) {
        return method.getName().equals(name)
                || KotlinFunctions.sourceName(method).equals(name);
    }

    public boolean suspends() {
        return KotlinDetector.isSuspendingFunction(method);
    }

    public ResolvableType returnType() {
        return suspends() ? KotlinFunctions.resultType(method, type) : ResolvableType.forMethodReturnType(method, type);
    }

    public ReturnKind returnKind() {
        return suspends()
                ? ReturnKind.ofSuspending(returnType().toClass())
                : ReturnKind.of(
                        method.getReturnType(),
                        Hierarchy.has(method, Async.class.getName()) || Hierarchy.has(type, Async.class.getName()));
    }

    /** Returns null unless the method is {@code @Transactional}. */
    public @Nullable TransactionAttribute transactionAttribute() {
        return new AnnotationTransactionAttributeSource(false).getTransactionAttribute(method(), type());
    }

    /** Returns the declared type of the result, inside any future or reactive type. */
    public ResolvableType valueType() {
        ReturnKind kind = returnKind();
        if (kind.adapter() != null && kind.adapter().isNoValue()) {
            return ResolvableType.forClass(Void.class);
        }
        return kind.isPlain() || (kind.suspends() && !kind.isStream())
                ? returnType()
                : returnType().getGeneric();
    }

    /** Returns why no aspect can act when the method's work ends, or null if one can. */
    public @Nullable String whyEndIsUnseen() {
        if (returnsUnadaptedFlow()) {
            return "cannot follow a Flow without org.jetbrains.kotlinx:kotlinx-coroutines-reactor. Add that dependency";
        }
        return ReturnKind.isAsynchronous(
                        returnKind().waitsForFuture() ? returnType().getGeneric() : valueType())
                ? "cannot see when the work behind a " + returnType()
                        + " ends. Return a CompletableFuture or a Mono of the result, or move the annotation to the method that does the work"
                : null;
    }

    public boolean returnsUnadaptedFlow() {
        return ReturnKind.isFlow(method.getReturnType()) && returnKind().isPlain();
    }

    /** Returns the declared type of {@code #result}, which is also taken out of an {@code Optional}. */
    public ResolvableType resultType() {
        ResolvableType observer = observer();
        if (observer != null) {
            return observer.getGeneric();
        }
        return valueType().toClass() == Optional.class ? valueType().getGeneric() : valueType();
    }

    /** A {@code suspend} function's continuation does not count. */
    public int parameterCount() {
        return method.getParameterCount() - (suspends() ? 1 : 0);
    }

    public ResolvableType parameterType(int index) {
        return ResolvableType.forMethodParameter(method, index, type);
    }

    /** Returns the index of the parameter that an expression calls {@code #name}, or -1. */
    public int parameterIndex(String name) {
        for (Method declaration : Hierarchy.declarations(type, method)) {
            int index = parameterNames(declaration).indexOf(name);
            if (index >= 0) {
                return index;
            }
        }
        int index = name.matches("[pa]\\d{1,3}") ? Integer.parseInt(name.substring(1)) : -1;
        return index < parameterCount() ? index : -1;
    }

    /** Returns no names when the class was compiled without them. */
    public List<String> parameterNames() {
        return parameterNames(method);
    }

    /**
     * Returns what a parameter is called: in the source, and by the annotations that bind it to a request, whose own
     * names are included. A parameter called {@code key} that no request supplies has none, as that word is Weir's own.
     */
    public Stream<String> namesOf(int parameter) {
        return Hierarchy.declarations(type, method).stream()
                .flatMap(declaration -> Stream.concat(
                        parameterNames(declaration).stream()
                                .skip(parameter)
                                .limit(1)
                                .filter(name -> !name.equals("key") || isRequestHandler()),
                        Stream.of(declaration.getParameterAnnotations()[parameter])
                                .flatMap(AdvisedMethod::namesIn)));
    }

    private static Stream<String> namesIn(Annotation annotation) {
        Map<String, @Nullable Object> attributes = AnnotationUtils.getAnnotationAttributes(annotation);
        return Stream.of(annotation.annotationType().getSimpleName(), attributes.get("name"), attributes.get("value"))
                .map(String::valueOf);
    }

    /** Returns whether a web framework calls this method to answer a request. */
    public boolean isRequestHandler() {
        return Hierarchy.has(type, "org.springframework.stereotype.Controller")
                && (Hierarchy.has(method, Hierarchy.WEB + "RequestMapping")
                        || Hierarchy.has(method, "org.springframework.web.service.annotation.HttpExchange"));
    }

    /** Such a response, as an {@code SseEmitter} is, is written after its handler has returned it. */
    public boolean returnsStreamedResponse() {
        return whyEndIsUnseen() != null
                && Hierarchy.names(valueType().toClass())
                        .anyMatch(name -> name.startsWith("org.springframework.web.")
                                || name.startsWith("org.springframework.http."));
    }

    /** A gRPC service may answer through its {@code StreamObserver} long after it has returned. */
    public boolean answersThroughObserver() {
        return observer() != null;
    }

    /** Returns the declared type of {@code #item}, or null if the method gives no stream whose elements can be seen. */
    public @Nullable ResolvableType itemType() {
        ResolvableType observer = observer();
        if (observer != null || returnKind().isStream()) {
            return observer != null ? observer.getGeneric() : valueType();
        }
        ResolvableType body = is(valueType(), "org.springframework.http.HttpEntity")
                ? valueType().getGeneric()
                : valueType();
        return is(body, "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter")
                ? ResolvableType.forClass(Object.class)
                : null;
    }

    private @Nullable ResolvableType observer() {
        if (Hierarchy.names(type).noneMatch("io.grpc.BindableService"::equals)) {
            return null;
        }
        return IntStream.range(0, parameterCount())
                .mapToObj(this::parameterType)
                .filter(parameter -> is(parameter, "io.grpc.stub.StreamObserver"))
                .findFirst()
                .orElse(null);
    }

    private static boolean is(ResolvableType type, String className) {
        return Hierarchy.names(type.toClass()).anyMatch(className::equals);
    }

    /** Returns why no proxy can advise this method, or null if one can. */
    @Nullable
    String whyNotAdvisable() {
        boolean isFinal = Modifier.isFinal(method.getModifiers() | type.getModifiers());
        if (isFinal && KotlinDetector.isKotlinType(type) && !Modifier.isPrivate(method.getModifiers())) {
            return "no proxy can advise what is final, as Kotlin's classes and functions are. Mark both 'open', or use"
                    + " the kotlin-spring compiler plugin and annotate the class with @Component";
        }
        for (int modifier : new int[] {Modifier.PRIVATE, Modifier.STATIC, Modifier.FINAL}) {
            if ((method.getModifiers() & modifier) != 0) {
                return "no proxy can advise a %1$s method. Remove '%1$s', and call the method from another bean"
                        .formatted(Modifier.toString(modifier));
            }
        }
        if (isFinal) {
            return "no proxy can advise a final class or a record. Make " + type.getSimpleName() + " a non-final class";
        }
        return suspends() ? KotlinFunctions.whyCannotSuspend(returnType().toClass()) : null;
    }

    private List<String> parameterNames(Method declaration) {
        @Nullable String[] names = new DefaultParameterNameDiscoverer().getParameterNames(declaration);
        return names == null
                ? List.of()
                : Arrays.stream(names)
                        .limit(parameterCount())
                        .map(String::valueOf)
                        .toList();
    }

    @Override
    public String toString() {
        return Arrays.stream(method.getParameterTypes(), 0, parameterCount())
                .map(Class::getSimpleName)
                .collect(Collectors.joining(
                        ", ", ClassUtils.getShortName(type) + "." + KotlinFunctions.sourceName(method) + "(", ")"));
    }
}
