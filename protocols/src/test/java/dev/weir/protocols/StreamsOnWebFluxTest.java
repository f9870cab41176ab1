package dev.weir.protocols;

import org.springframework.boot.WebApplicationType;

class StreamsOnWebFluxTest extends StreamsContract {

    StreamsOnWebFluxTest() {
        super(WebApplicationType.REACTIVE);
    }
}
