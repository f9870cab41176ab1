package dev.weir.protocols;

import org.springframework.boot.WebApplicationType;

class GatewayOnMvcTest extends GatewayContract {

    GatewayOnMvcTest() {
        super(WebApplicationType.SERVLET);
    }
}
