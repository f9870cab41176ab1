package dev.weir.web;

import java.time.Duration;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ReactorResourceFactory;

/** Boot prefers Tomcat, which the tests also have. */
class NettyServer {
    @Bean
    NettyReactiveWebServerFactory netty(ReactorResourceFactory eventLoops) {
        NettyReactiveWebServerFactory netty = new NettyReactiveWebServerFactory();
        netty.setResourceFactory(eventLoops);
        return netty;
    }

    /** By default all servers share their event loops, so a test that closed its own would stop the others. */
    @Bean
    ReactorResourceFactory eventLoops() {
        ReactorResourceFactory eventLoops = new ReactorResourceFactory();
        eventLoops.setUseGlobalResources(false);
        eventLoops.setShutdownQuietPeriod(Duration.ZERO);
        return eventLoops;
    }
}
