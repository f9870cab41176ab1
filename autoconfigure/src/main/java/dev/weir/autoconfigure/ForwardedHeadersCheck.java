package dev.weir.autoconfigure;

import dev.weir.internal.config.Names;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expressions;
import dev.weir.web.internal.caller.TrustedProxies;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.env.Environment;

/** Warns at start-up if the application's handling of forwarded headers lets a caller choose its own {@code caller.ip}. */
record ForwardedHeadersCheck(ApplicationContext context, Expressions expressions, TrustedProxies proxies)
        implements ApplicationListener<ContextRefreshedEvent> {

    private static final String BELIEVES_THE_CLIENT =
            "Any caller can choose its own caller.ip, because %s takes the first"
                    + " address in X-Forwarded-For, which the client writes. %s";

    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        String warning = context.equals(event.getApplicationContext()) && expressions.isUsed(Expr.Input.CALLER_ADDRESS)
                ? warning()
                : null;
        if (warning != null) {
            LogFactory.getLog(ForwardedHeadersCheck.class).warn(warning);
        }
    }

    private @Nullable String warning() {
        String fix = "Name your proxies in weir.http.trusted-proxies";
        if (isServerHandlingOn() && hasBeanOfClass("JettyServletWebServerFactory", "JettyReactiveWebServerFactory")) {
            return BELIEVES_THE_CLIENT.formatted("Jetty", "Use the framework strategy for forwarded headers. " + fix);
        }
        if (!proxies.isEmpty()) {
            return null;
        }
        if (isServerHandlingOn() && hasBeanOfClass("NettyReactiveWebServerFactory")) {
            return BELIEVES_THE_CLIENT.formatted("Reactor Netty", fix);
        }
        return strategy().equals("framework") || hasBeanOfClass("ForwardedHeaderFilter", "ForwardedHeaderTransformer")
                ? BELIEVES_THE_CLIENT.formatted("Spring's handling of forwarded headers", fix)
                : null;
    }

    /** Boot turns it on by itself on a cloud platform. */
    private boolean isServerHandlingOn() {
        CloudPlatform cloud = CloudPlatform.getActive(context.getEnvironment());
        return strategy().isEmpty()
                ? cloud != null && cloud.isUsingForwardHeaders()
                : List.of("native", "webserver").contains(strategy());
    }

    /** The first property is Boot 4.2's name for the second. */
    private String strategy() {
        Environment environment = context.getEnvironment();
        return Names.canonical(environment.getProperty(
                "server.request.header.forwarded.strategy",
                environment.getProperty("server.forward-headers-strategy", "")));
    }

    /** By simple class name, as each of these libraries is optional. */
    private boolean hasBeanOfClass(String... classNames) {
        return Arrays.stream(context.getBeanDefinitionNames())
                .map(name -> context.getType(name, false))
                .anyMatch(type -> type != null && List.of(classNames).contains(type.getSimpleName()));
    }
}
