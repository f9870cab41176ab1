package dev.weir.protocols;

import org.springframework.boot.WebApplicationType;

class GraphQlOnMvcTest extends GraphQlContract {

    GraphQlOnMvcTest() {
        super(WebApplicationType.SERVLET);
    }
}
