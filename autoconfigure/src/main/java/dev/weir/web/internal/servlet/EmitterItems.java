package dev.weir.web.internal.servlet;

import dev.weir.limit.internal.engine.Reply;
import dev.weir.web.internal.HttpReply;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.MethodBeforeAdvice;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.web.accept.ContentNegotiationManager;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.ViewResolver;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitterReturnValueHandler;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

/**
 * Shows {@code itemCost} what an {@code SseEmitter} sends. An emitter has no hook for that, but each object passes a
 * message converter, so for a request whose items are counted this wraps the converters, and takes the place of
 * Spring's handler.
 */
public record EmitterItems(
        HandlerMethodReturnValueHandler usual, RequestMappingHandlerAdapter adapter, ListableBeanFactory beans)
        implements HandlerMethodReturnValueHandler {

    /**
     * The media type of the text that frames an event, such as {@code data:}. An application's data never has this
     * instance.
     */
    private static final @Nullable MediaType FRAMING =
            SseEmitter.event().comment("").build().iterator().next().getMediaType();

    private static final Pattern NEXT_LINE = Pattern.compile("\ndata: ?");

    @Override
    public boolean supportsReturnType(MethodParameter returnType) {
        ResolvableType type = ResolvableType.forMethodParameter(returnType);
        Class<?> body = (ResponseEntity.class.isAssignableFrom(returnType.getParameterType())
                ? type.getGeneric().toClass()
                : returnType.getParameterType());
        return ResponseBodyEmitter.class.isAssignableFrom(body);
    }

    @Override
    public void handleReturnValue(
            @Nullable Object value, MethodParameter returnType, ModelAndViewContainer view, NativeWebRequest request)
            throws Exception {
        Object reply = request.getAttribute(HttpReply.ATTRIBUTE, RequestAttributes.SCOPE_REQUEST);
        Consumer<Object> listener = reply instanceof Reply known ? known.itemListener() : null;
        boolean isSse = (value instanceof ResponseEntity<?> entity ? entity.getBody() : value) instanceof SseEmitter;
        HandlerMethodReturnValueHandler handler =
                listener == null ? usual : telling(isSse ? item -> listener.accept(withoutFraming(item)) : listener);
        handler.handleReturnValue(value, returnType, view, request);
    }

    /** Spring has put {@code data:} after each line break of a text. */
    private static Object withoutFraming(Object item) {
        return item instanceof String text ? NEXT_LINE.matcher(text).replaceAll("\n") : item;
    }

    private HandlerMethodReturnValueHandler telling(Consumer<Object> listener) {
        return new ResponseBodyEmitterReturnValueHandler(
                adapter.getMessageConverters().stream()
                        .<HttpMessageConverter<?>>map(converter -> telling(converter, listener))
                        .toList(),
                adapter.getReactiveAdapterRegistry(),
                new SyncTaskExecutor(),
                new ContentNegotiationManager(),
                beans.getBeanProvider(ViewResolver.class).orderedStream().toList(),
                null);
    }

    /** An item counts even if the client has left, as it has been made. */
    @SuppressWarnings("ReferenceEquality") // See FRAMING.
    private static HttpMessageConverter<?> telling(HttpMessageConverter<?> converter, Consumer<Object> listener) {
        ProxyFactory proxy = new ProxyFactory(HttpMessageConverter.class, new SingletonTargetSource(converter));
        proxy.addAdvice((MethodBeforeAdvice) (method, arguments, target) -> {
            if (method.getName().equals("write") && arguments[1] != FRAMING) {
                listener.accept(Objects.requireNonNull(arguments[0]));
            }
        });
        return (HttpMessageConverter<?>) proxy.getProxy(HttpMessageConverter.class.getClassLoader());
    }
}
