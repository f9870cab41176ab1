package dev.weir.protocols.internal.client;

import dev.weir.Caller;
import dev.weir.internal.aop.Call;
import dev.weir.internal.async.Futures;
import dev.weir.internal.caller.Callers;
import dev.weir.limit.internal.admission.DefaultAdmission;
import dev.weir.limit.internal.admission.VendorResponses;
import dev.weir.web.internal.HttpReply;
import dev.weir.web.internal.PathRules;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import reactor.util.context.Context;

/** Applies {@code urls} to each request of a {@code RestClient} or a {@code RestTemplate}. */
public record LimitInterceptor(Supplier<OutgoingLimits> limits) implements ClientHttpRequestInterceptor {

    /** Makes this the last interceptor, so that it sees each attempt of one that retries. */
    public RestClient.Builder addTo(RestClient.Builder builder) {
        return builder.requestInterceptors(all -> {
            all.removeIf(LimitInterceptor.class::isInstance);
            all.add(this);
        });
    }

    @SuppressWarnings({"deprecation", "removal"}) // Applications still use RestTemplate.
    public void addTo(RestTemplate template) {
        template.getInterceptors().removeIf(LimitInterceptor.class::isInstance);
        template.getInterceptors().add(this);
    }

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        OutgoingLimits outgoing = limits.get();
        PathRules.Matches matches = OutgoingRequest.match(outgoing.rules(), request.getMethod(), request.getURI());
        if (matches.isEmpty()) {
            return execution.execute(request, body);
        }
        Callers callers = outgoing.callers();
        Caller caller =
                new OutgoingRequest(request.getMethod(), request.getURI(), request.getHeaders(), callers.current());
        DefaultAdmission admission =
                outgoing.limits().admitBlocking(matches.calls(callers.view(caller), Context.empty()));
        try {
            ClientHttpResponse response = execution.execute(request, body);
            Futures.join(admission
                    .settlement()
                    .pause(VendorResponses.pauseAskedBy(response.getStatusCode().value(), response.getHeaders())));
            Call.Response result = HttpReply.response(response.getStatusCode(), response.getHeaders());
            Runnable end = () -> Futures.join(admission.finish(result, null));
            if (admission.decision().holdsPermit()) {
                return new EndingOnClose(response, end);
            }
            end.run();
            return response;
        } catch (IOException | RuntimeException | Error noResponse) {
            admission.close();
            throw noResponse;
        }
    }

    private record EndingOnClose(ClientHttpResponse response, Runnable end) implements ClientHttpResponse {

        @Override
        public void close() {
            try {
                response.close();
            } finally {
                end.run();
            }
        }

        /** A caller that takes the body as a stream closes only the stream, so that ends the call too. */
        @Override
        public InputStream getBody() throws IOException {
            return new FilterInputStream(response.getBody()) {
                @Override
                public void close() throws IOException {
                    try {
                        super.close();
                    } finally {
                        end.run();
                    }
                }
            };
        }

        @Override
        public HttpStatusCode getStatusCode() throws IOException {
            return response.getStatusCode();
        }

        @Override
        public String getStatusText() throws IOException {
            return response.getStatusText();
        }

        @Override
        public HttpHeaders getHeaders() {
            return response.getHeaders();
        }
    }
}
