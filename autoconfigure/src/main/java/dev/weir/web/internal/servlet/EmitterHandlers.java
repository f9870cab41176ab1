package dev.weir.web.internal.servlet;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitterReturnValueHandler;

/** Lets Weir see a controller's emitter or reactive value before Spring MVC's own handler does. */
public record EmitterHandlers(
        BiFunction<HandlerMethodReturnValueHandler, RequestMappingHandlerAdapter, HandlerMethodReturnValueHandler>
                inFrontOf)
        implements BeanPostProcessor {

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof RequestMappingHandlerAdapter adapter) {
            List<HandlerMethodReturnValueHandler> handlers = new ArrayList<>();
            for (HandlerMethodReturnValueHandler handler : Objects.requireNonNull(adapter.getReturnValueHandlers())) {
                if (handler instanceof ResponseBodyEmitterReturnValueHandler) {
                    handlers.add(inFrontOf.apply(handler, adapter));
                }
                handlers.add(handler);
            }
            adapter.setReturnValueHandlers(handlers);
        }
        return bean;
    }
}
