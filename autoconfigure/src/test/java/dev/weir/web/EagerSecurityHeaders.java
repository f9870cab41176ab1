package dev.weir.web;

import org.springframework.security.config.ObjectPostProcessor;
import org.springframework.security.web.header.HeaderWriterFilter;

/**
 * Makes Spring Security write its headers before the handler runs. By default it writes them afterwards, while another
 * thread may be streaming the response, and that corrupts Tomcat's headers.
 */
final class EagerSecurityHeaders implements ObjectPostProcessor<HeaderWriterFilter> {

    @Override
    public <O extends HeaderWriterFilter> O postProcess(O filter) {
        filter.setShouldWriteHeadersEagerly(true);
        return filter;
    }
}
