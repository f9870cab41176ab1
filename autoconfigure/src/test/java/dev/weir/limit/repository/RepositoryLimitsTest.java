package dev.weir.limit.repository;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.persistence.autoconfigure.EntityScan;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;

@Tag("redis")
class RepositoryLimitsTest {

    @EntityScan(basePackageClasses = Book.class)
    @EnableJpaRepositories(basePackageClasses = Book.class, considerNestedRepositories = true)
    static class Jpa {}

    @Entity(name = "Book")
    public static class Book {
        @Id
        Long id;
    }

    public interface Search {
        @RateLimited(name = "search", rate = "10/day")
        String search();
    }

    public static class SearchImpl implements Search {
        @Override
        public String search() {
            return "found";
        }
    }

    public interface Books extends JpaRepository<Book, Long>, Search {
        @RateLimited(name = "derived", rate = "10/day", key = "#id")
        long countByIdGreaterThan(long id);
    }

    @Test
    void aRepositoryFragmentIsChargedOnce() {
        try (App app = App.on(TestRedis.single())
                .with(Jpa.class)
                .autoConfigure(DataSourceAutoConfiguration.class, HibernateJpaAutoConfiguration.class)
                .start()) {
            RateLimiters limiters = app.get(RateLimiters.class);
            app.get(Books.class).countByIdGreaterThan(1);
            assertThat(limiters.get("derived").peek(1).remaining())
                    .as("derived")
                    .isEqualTo(9);
            app.get(Books.class).search();
            assertThat(limiters.get("search").peek(null).remaining())
                    .as("fragment")
                    .isEqualTo(9);
        }
    }
}
