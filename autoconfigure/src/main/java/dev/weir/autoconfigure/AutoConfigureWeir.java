package dev.weir.autoconfigure;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/**
 * Adds Weir to a test slice, such as {@code @WebMvcTest} or {@code @DataJpaTest}, in which its annotations would
 * otherwise do nothing.
 *
 * <pre>{@code
 * @WebMvcTest(properties = "weir.embedded.enabled=true")
 * @AutoConfigureWeir
 * class SearchControllerTest { ... }
 * }</pre>
 */
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ImportAutoConfiguration
public @interface AutoConfigureWeir {}
