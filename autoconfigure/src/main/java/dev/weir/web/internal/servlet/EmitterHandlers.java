package dev.weir.web.internal.servlet;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitterReturnValueHandler;

/** Lets Weir see a controller's emitter or reactive value before Spring MVC's own handler does. */
final class EmitterHandlers {

    private EmitterHandlers() {}

    /** Puts a handler in front of Spring's, which the function is given. */
    static void addBefore(RequestMappingHandlerAdapter adapter, UnaryOperator<HandlerMethodReturnValueHandler> own) {
        List<HandlerMethodReturnValueHandler> handlers = new ArrayList<>();
        for (HandlerMethodReturnValueHandler handler : Objects.requireNonNull(adapter.getReturnValueHandlers())) {
            if (handler instanceof ResponseBodyEmitterReturnValueHandler) {
                handlers.add(own.apply(handler));
            }
            handlers.add(handler);
        }
        adapter.setReturnValueHandlers(handlers);
    }
}
