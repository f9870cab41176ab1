package dev.weir.cache;

import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.hibernate.Hibernate;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.FilterType;
import org.springframework.context.annotation.Import;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.EntityGraph;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** An application on Spring Data JPA. Its nodes share one H2 database. */
@EnableTransactionManagement
@EnableJpaRepositories(
        considerNestedRepositories = true,
        includeFilters =
                @ComponentScan.Filter(
                        type = FilterType.ASSIGNABLE_TYPE,
                        classes = {Library.Authors.class, Library.Books.class}))
@Import(Library.Desk.class)
class Library {

    @Entity(name = "Author")
    static class Author {
        @Id
        long id;

        String name;
    }

    @Entity(name = "Book")
    static class Book {
        @Id
        long id;

        String title;

        String shelf = "A1";

        @ElementCollection
        List<String> topics = new ArrayList<>();

        @ManyToOne(fetch = FetchType.LAZY)
        Author author;

        public long getId() {
            return id;
        }

        static Book of(long id, String title) {
            Book book = new Book();
            book.id = id;
            book.title = title;
            book.topics.add("rivers");
            return book;
        }
    }

    interface Title {
        String getTitle();
    }

    interface Authors extends JpaRepository<Author, Long> {}

    interface Books extends JpaRepository<Book, Long> {
        @Cached("books")
        @EntityGraph(attributePaths = "topics")
        @Override
        Optional<Book> findById(Long id);

        @Cached
        List<Title> findTitlesByTitle(String title);

        @Cached
        @Query(value = "select id, title from Book", nativeQuery = true)
        List<Map<String, Object>> rows();

        @Cached
        Book findByTitle(String title);

        @Cached(name = "authors", tags = "'authors'")
        @Query("select a from Author a")
        Page<Author> authors(Pageable page);

        @Invalidates(name = "books", key = "#result.id")
        @Override
        <S extends Book> S save(S book);
    }

    static class Desk {
        private final Books books;

        Desk(Books books) {
            this.books = books;
        }

        @Cached("titles")
        public String title(long id) {
            return books.findAllById(List.of(id)).get(0).title;
        }

        @Transactional
        @Invalidates(name = "titles", key = "#id")
        public void rename(long id, String title) {
            books.saveAndFlush(Book.of(id, title));
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @Invalidates(name = "titles", key = "#id")
        public void renameAtOnce(long id, String title) {
            books.saveAndFlush(Book.of(id, title));
        }

        @Transactional("transactionManager")
        @Invalidates(name = "titles", key = "#id")
        public void renameOnNamedManager(long id, String title) {
            books.saveAndFlush(Book.of(id, title));
        }

        @Transactional(readOnly = true)
        @Cached(name = "details", key = "#id")
        public Book details(long id, Consumer<Book> fetch) {
            Book book = books.findAllById(List.of(id)).get(0);
            Hibernate.initialize(book.topics);
            fetch.accept(book);
            return book;
        }
    }

    @Bean
    LocalContainerEntityManagerFactoryBean entityManagerFactory() {
        return Jpa.factory(
                new DriverManagerDataSource("jdbc:h2:mem:library;DB_CLOSE_DELAY=-1"),
                Map.of(),
                Author.class,
                Book.class);
    }

    @Bean
    JpaTransactionManager transactionManager(EntityManagerFactory factory) {
        return new JpaTransactionManager(factory);
    }
}
