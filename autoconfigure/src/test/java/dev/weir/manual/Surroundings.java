package dev.weir.manual;

import dev.weir.limit.RateLimiters;
import java.io.OutputStream;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import reactor.core.publisher.Mono;

/** The reader's own application, which the manual's examples call but do not show. An example's class extends this. */
public abstract class Surroundings {

    protected Store store;
    protected Client client;
    protected Mailer mailer;
    protected Products products;

    @Autowired
    protected Passwords passwords;

    @Autowired
    protected RateLimiters limiters;

    public record Product(long id, String name) {}

    public record Customer(long id, String plan) {}

    public record Account(long quota, ZoneId zone) {}

    public record Completion(int tokens) {}

    public record Token(Instant expiresAt) {}

    public record Credentials() {}

    public record Quote() {}

    public record Rates() {}

    public record Report() {}

    public record Session() {}

    public interface Store {
        Optional<Product> findById(long id);

        Product findInShop(long shopId, long id);

        Map<Long, Product> findAll(Collection<Long> ids);

        Page<Product> findAll(Pageable pageable);

        List<Product> search(String text);

        Quote lastQuote(String symbol);

        Report report(long customerId);

        void save(Product product);

        void reprice();

        void close(long shopId);

        void export(OutputStream out);
    }

    public interface Client {
        Quote quote(String symbol);

        Mono<Quote> quoteLater(String symbol);

        Completion complete(String prompt);

        Rates rates(String currency);

        Token token(String audience);

        Credentials credentials(String account);
    }

    public interface Mailer {
        void sendCode(String user);

        void confirm(String order);

        void eightyPercentUsed(Object customer);
    }

    public interface Products {
        Optional<Product> find(long id);
    }

    public interface Passwords {
        Session check(String user, String password);
    }

    public interface Accounts {
        Account find(long customerId);
    }

    public interface AuditLog {
        void refused(String limit, Object key);
    }

    public interface Tenant {
        String id();
    }
}
