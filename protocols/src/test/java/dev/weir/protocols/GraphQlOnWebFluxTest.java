package dev.weir.protocols;

import org.springframework.boot.WebApplicationType;

class GraphQlOnWebFluxTest extends GraphQlContract {

    GraphQlOnWebFluxTest() {
        super(WebApplicationType.REACTIVE);
    }
}
