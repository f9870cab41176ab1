package dev.weir.web.internal;

import dev.weir.internal.aop.Hierarchy;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Network;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expressions;
import dev.weir.web.internal.caller.TrustedProxies;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.env.Environment;
import org.springframework.web.server.adapter.ForwardedHeaderTransformer;

/**
 * How the application handles forwarded headers. Only Tomcat checks who sent them. The other servers and Spring take
 * the first address in {@code X-Forwarded-For}, which the client writes, so Weir finds {@code caller.ip} by itself.
 *
 * <p>Without {@code weir.http.trusted-proxies}, it depends on {@code server.forward-headers-strategy}:
 *
 * <ul>
 *   <li>{@code none}: the address is the peer's. Behind a proxy, all callers then share it. Weir cannot assume a proxy,
 *       as any client that reached it from a private address could then choose its own.
 *   <li>{@code native} on Tomcat: Tomcat finds the client, by {@code server.tomcat.remoteip.internal-proxies}. It acts
 *       first even with {@code trusted-proxies}.
 *   <li>{@code native} on Reactor Netty, or {@code framework}: the private, link-local and loopback addresses are the
 *       proxies.
 *   <li>{@code native} on Jetty or Undertow: they hide the real peer, so start-up stops if an expression uses the
 *       address. So it does for {@code framework} with WebFlux on Undertow.
 * </ul>
 */
public record ForwardedHeaders(ApplicationContext context) implements ApplicationListener<ContextRefreshedEvent> {

    /**
     * Returns the proxies behind which Weir finds the client. A servlet request shows by itself whether Spring has
     * acted on it.
     */
    public TrustedProxies proxies(List<Network> named) {
        String naming = context.getEnvironment().getProperty("server.request.header.forwarded.naming", "");
        TrustedProxies proxies =
                new TrustedProxies(named, Names.canonical(naming).equals("rfc7239"));
        boolean believesTheClient =
                isTransformerOn() || (isServerHandlingOn() && hasBeanOfClass("NettyReactiveWebServerFactory"));
        return believesTheClient ? proxies.orInternal() : proxies;
    }

    /** Stops start-up on a server that hides the real peer from Weir too. */
    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        if (!context.equals(event.getApplicationContext())
                || !context.getBean(Expressions.class).isUsed(Expr.Input.CALLER_ADDRESS)) {
            return;
        }
        Problems problems = new Problems();
        String strategy = "server.forward-headers-strategy";
        if ((isServerHandlingOn() || isTransformerOn()) && hasBeanOfClass("UndertowReactiveWebServerFactory")) {
            problems.add(
                    strategy, "lets any caller choose its own caller.ip, with WebFlux on Undertow. Use Reactor Netty");
        } else if (isServerHandlingOn() && hasBeanOfClass("(Jetty|Undertow)(Servlet|Reactive)WebServerFactory")) {
            problems.add(
                    strategy,
                    "is native, as Boot also makes it on a cloud platform. On Jetty and Undertow"
                            + " that lets any caller choose its own caller.ip. Set it to framework");
        }
        problems.throwIfAny();
    }

    private boolean isTransformerOn() {
        return context.getBeanProvider(ForwardedHeaderTransformer.class).stream()
                .anyMatch(each -> !each.isRemoveOnly());
    }

    /** Boot turns it on by itself on a cloud platform. The first property is Boot 4.2's name for the second. */
    private boolean isServerHandlingOn() {
        Environment environment = context.getEnvironment();
        String strategy = Names.canonical(environment.getProperty(
                "server.request.header.forwarded.strategy",
                environment.getProperty("server.forward-headers-strategy", "")));
        CloudPlatform cloud = CloudPlatform.getActive(environment);
        return strategy.isEmpty()
                ? cloud != null && cloud.isUsingForwardHeaders()
                : List.of("native", "webserver").contains(strategy);
    }

    /** Takes a pattern for the simple name of the class or a supertype, as each of these libraries is optional. */
    private boolean hasBeanOfClass(String pattern) {
        return Arrays.stream(context.getBeanDefinitionNames())
                .flatMap(bean -> Stream.<Class<?>>ofNullable(context.getType(bean, false)))
                .flatMap(Hierarchy::names)
                .anyMatch(name -> name.matches(".*[.$]" + pattern));
    }
}
