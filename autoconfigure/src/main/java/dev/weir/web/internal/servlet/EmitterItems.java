package dev.weir.web.internal.servlet;

import dev.weir.limit.internal.engine.Reply;
import dev.weir.web.internal.HttpReply;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.http.HttpInputMessage;
import org.springframework.http.HttpOutputMessage;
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
                        .<HttpMessageConverter<?>>map(converter -> new Telling<>(converter, listener))
                        .toList(),
                adapter.getReactiveAdapterRegistry(),
                new SyncTaskExecutor(),
                new ContentNegotiationManager(),
                beans.getBeanProvider(ViewResolver.class).orderedStream().toList(),
                null);
    }

    private record Telling<T>(HttpMessageConverter<T> converter, Consumer<Object> listener)
            implements HttpMessageConverter<T> {

        /** An item counts even if the client has left, as it has been made. */
        @Override
        @SuppressWarnings("ReferenceEquality") // See FRAMING.
        public void write(T item, @Nullable MediaType type, HttpOutputMessage output) throws IOException {
            if (type != FRAMING) {
                listener.accept(item);
            }
            converter.write(item, type, output);
        }

        @Override
        public boolean canWrite(Class<?> itemClass, @Nullable MediaType type) {
            return converter.canWrite(itemClass, type);
        }

        @Override
        public List<MediaType> getSupportedMediaTypes() {
            return converter.getSupportedMediaTypes();
        }

        @Override
        public boolean canRead(Class<?> itemClass, @Nullable MediaType type) {
            return converter.canRead(itemClass, type);
        }

        @Override
        public T read(Class<? extends T> itemClass, HttpInputMessage input) throws IOException {
            return converter.read(itemClass, input);
        }
    }
}
