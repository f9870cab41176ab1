package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.WebSocketHandshakeException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;

class GatewayOnWebFluxTest extends GatewayContract {

    GatewayOnWebFluxTest() {
        super(WebApplicationType.REACTIVE);
    }

    @Test
    void aProxiedWebSocketHoldsItsPermitUntilItCloses() {
        List<TextSocket> open = new ArrayList<>();
        List<Integer> refusals = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            try {
                TextSocket socket = new TextSocket(service.url(i, "ws", "/exports/socket"), null);
                assertThat(socket.ask("ping")).isEqualTo("ping");
                open.add(socket);
            } catch (CompletionException refused) {
                refusals.add(((WebSocketHandshakeException) refused.getCause())
                        .getResponse()
                        .statusCode());
            }
        }

        assertThat(open).hasSize(2);
        assertThat(refusals).hasSize(8).containsOnly(429);
        open.forEach(TextSocket::close);
        service.awaitUsed("exports", null, 0);
    }
}
