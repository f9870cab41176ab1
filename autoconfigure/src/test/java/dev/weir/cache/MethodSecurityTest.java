package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import jakarta.annotation.security.RolesAllowed;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.RootClassFilter;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.context.annotation.AdviceMode;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.core.EntityInformation;
import org.springframework.data.repository.core.RepositoryInformation;
import org.springframework.data.repository.core.RepositoryMetadata;
import org.springframework.data.repository.core.support.RepositoryComposition.RepositoryFragments;
import org.springframework.data.repository.core.support.RepositoryFactoryBeanSupport;
import org.springframework.data.repository.core.support.RepositoryFactorySupport;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.annotation.Secured;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.access.prepost.PostFilter;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.access.prepost.PreFilter;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.authorization.method.AuthorizationManagerBeforeMethodInterceptor;
import org.springframework.security.config.annotation.method.configuration.EnableGlobalMethodSecurity;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;

/** A hit never skips method security, however that is enabled or ordered. An administrator warms each entry. */
@Tag("redis")
@SuppressWarnings("deprecation") // Applications still use @EnableGlobalMethodSecurity.
class MethodSecurityTest {
    private static final String ADMIN = "hasRole('ADMIN')";
    private static final AtomicInteger LOADS = new AtomicInteger();

    @EnableCaching
    @EnableGlobalMethodSecurity(prePostEnabled = true, securedEnabled = true, jsr250Enabled = true)
    static class Global {}

    @EnableCaching(order = 0)
    @EnableGlobalMethodSecurity(prePostEnabled = true, securedEnabled = true, jsr250Enabled = true, order = 5000)
    static class GlobalWithOrder {}

    @EnableCaching(order = 0)
    @EnableMethodSecurity(securedEnabled = true, jsr250Enabled = true)
    static class CachingFirst {}

    /** The cache's own order falls among those of the annotations. */
    @EnableCaching(order = 1100)
    @EnableMethodSecurity(securedEnabled = true, jsr250Enabled = true, offset = 850)
    static class Offset {}

    @EnableMethodSecurity(securedEnabled = true, jsr250Enabled = true)
    static class WiredByHand {
        @Bean
        static CacheInterceptor interceptor() {
            CacheInterceptor interceptor = new CacheInterceptor();
            interceptor.setCacheOperationSource(new AnnotationCacheOperationSource());
            return interceptor;
        }

        @Bean
        static Advisor caching(CacheInterceptor interceptor) {
            DefaultPointcutAdvisor advisor =
                    new DefaultPointcutAdvisor(new ComposablePointcut(new RootClassFilter(Reports.class)), interceptor);
            advisor.setOrder(0);
            return advisor;
        }
    }

    static class Reports {
        @PreAuthorize(ADMIN)
        @Cached
        public String before() {
            return load();
        }

        @PostAuthorize(ADMIN)
        @Cached
        public String after() {
            return load();
        }

        @Secured("ROLE_ADMIN")
        @Cached
        public String secured() {
            return load();
        }

        @RolesAllowed("ADMIN")
        @Cached
        public String allowed() {
            return load();
        }

        @PreAuthorize(ADMIN)
        @Cacheable("springs")
        public String springs() {
            return load();
        }

        @PostAuthorize(ADMIN)
        @Caching(cacheable = @Cacheable("grouped"))
        public String grouped() {
            return load();
        }

        @PostFilter("filterObject == authentication.name")
        @Cached
        public List<String> owners() {
            return new ArrayList<>(List.of("admin", "ann"));
        }

        @PreFilter("filterObject == authentication.name")
        @Cached
        public String named(List<String> names) {
            return names.toString();
        }
    }

    private static String load() {
        return "secret " + LOADS.incrementAndGet();
    }

    private static App start(Class<?>... beans) {
        return App.on(TestRedis.single())
                .with(beans)
                .properties("weir.spring-cache.enabled=true")
                .start();
    }

    private static Authentication user(String name) {
        return new TestingAuthenticationToken(name, "", name.equals("admin") ? "ROLE_ADMIN" : "ROLE_USER");
    }

    private static <T> T as(String name, Supplier<T> call) {
        SecurityContextHolder.getContext().setAuthentication(user(name));
        return call.get();
    }

    private static void assertAHitForAdministratorsOnly(Supplier<String> call) {
        assertThat(as("admin", call)).isEqualTo(as("admin", call));
        assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(() -> as("ann", call));
    }

    @AfterEach
    void signOut() {
        SecurityContextHolder.clearContext();
    }

    @ParameterizedTest
    @ValueSource(classes = {Global.class, GlobalWithOrder.class, CachingFirst.class, Offset.class, WiredByHand.class})
    void aHitNeverSkipsMethodSecurityWhateverItsOrder(Class<?> security) {
        try (App app = start(security, Reports.class, Archives.class, ArchiveSearch.class)) {
            Reports reports = app.get(Reports.class);
            Archive archive = app.get(Archive.class);
            List.<Supplier<String>>of(
                            reports::before,
                            reports::after,
                            reports::secured,
                            reports::allowed,
                            reports::springs,
                            reports::grouped,
                            archive::latest,
                            archive::search)
                    .forEach(MethodSecurityTest::assertAHitForAdministratorsOnly);
            for (String name : List.of("admin", "ann")) {
                assertThat(as(name, reports::owners)).containsExactly(name);
                assertThat(as(name, () -> reports.named(new ArrayList<>(List.of("admin", "ann")))))
                        .isEqualTo("[" + name + "]");
            }
        }
    }

    @Scope("prototype")
    static class Prototype extends Reports {}

    /** It gets its proxy early, to be injected into itself. */
    static class Circular extends Reports {
        @Autowired
        Circular self;
    }

    @Test
    void norOnAPrototypeOrABeanInACycle() {
        try (App app = start(Global.class, Prototype.class, Circular.class)) {
            assertAHitForAdministratorsOnly(app.get(Prototype.class)::before);
            assertAHitForAdministratorsOnly(app.get(Circular.class)::before);
        }
    }

    @EnableCaching(order = 0)
    @EnableReactiveMethodSecurity
    static class Reactive {}

    @EnableCaching
    @EnableReactiveMethodSecurity(useAuthorizationManager = false)
    static class OlderReactive {}

    static class Feeds {
        @PreAuthorize(ADMIN)
        @Cached
        public Mono<String> weirs() {
            return Mono.fromSupplier(MethodSecurityTest::load);
        }

        @PreAuthorize(ADMIN)
        @Cacheable("feeds")
        public Mono<String> springs() {
            return Mono.fromSupplier(MethodSecurityTest::load);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Reactive.class, OlderReactive.class})
    void norReactiveMethodSecurity(Class<?> security) {
        try (App app = start(security, Feeds.class)) {
            Feeds feeds = app.get(Feeds.class);
            for (Supplier<Mono<String>> call : List.<Supplier<Mono<String>>>of(feeds::weirs, feeds::springs)) {
                assertAHitForAdministratorsOnly(() -> call.get()
                        .contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                                SecurityContextHolder.getContext().getAuthentication()))
                        .block());
            }
        }
    }

    @EnableTransactionManagement(order = 2000)
    static class Ledger {
        final List<Boolean> checkedInTransaction = new ArrayList<>();

        @Bean
        static DataSourceTransactionManager transactions() {
            return new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        }

        public boolean check() {
            return checkedInTransaction.add(TransactionSynchronizationManager.isActualTransactionActive());
        }

        public List<Boolean> checks() {
            return checkedInTransaction;
        }

        @Transactional
        @PostAuthorize("this.check()")
        @Cached("balance")
        public String read() {
            return load();
        }

        @Transactional
        @PostAuthorize("this.check()")
        @Invalidates(name = "balance", all = true)
        public void write() {}
    }

    @Test
    void aHitOpensNoTransactionAndAWriteIsStillCheckedInsideItsOwn() {
        try (App app = start(GlobalWithOrder.class, Ledger.class)) {
            Ledger ledger = app.get(Ledger.class);
            assertThat(as("ann", ledger::read)).isEqualTo(ledger.read());
            ledger.write();

            assertThat(ledger.checks()).containsExactly(false, false, true);
        }
    }

    @EnableMethodSecurity(mode = AdviceMode.ASPECTJ)
    static class Woven {}

    static class Unsecured {
        @Cached("open")
        public String read() {
            return load();
        }

        @PreAuthorize(ADMIN)
        @Caching(evict = @CacheEvict("other"))
        public void write() {}
    }

    @Test
    void securityThatIsWovenIntoACachedMethodStopsStartUp() {
        assertThatThrownBy(() -> start(Woven.class, Reports.class).close())
                .hasMessageContainingAll("Reports.before()", "Reports.springs()", "AdviceMode.PROXY");
        start(Woven.class, Unsecured.class).close();
    }

    static class Wrapped {
        @Bean
        static Reports reports() {
            ProxyFactory own = new ProxyFactory(new Reports());
            own.addAdvisor(AuthorizationManagerBeforeMethodInterceptor.preAuthorize());
            return (Reports) own.getProxy();
        }
    }

    @Test
    void securityInAProxyBehindTheCacheStopsStartUp() {
        assertThatThrownBy(() -> start(Wrapped.class).close())
                .rootCause()
                .hasMessageContainingAll("Reports.before()", "a hit would skip")
                .hasMessageNotContaining("Reports.owners()");
    }

    interface Search {
        @Cached
        String search();

        String oldest();
    }

    static class ArchiveSearch implements Search {
        @Override
        @PreAuthorize(ADMIN)
        public String search() {
            return load();
        }

        @Override
        @PreAuthorize(ADMIN)
        public String oldest() {
            return load();
        }
    }

    interface Archive extends Repository<String, Long>, Search {
        @PreAuthorize(ADMIN)
        @Cached
        default String latest() {
            return load();
        }
    }

    interface LeakyArchive extends Repository<String, Long>, Search {
        @Override
        @Cacheable("oldest")
        String oldest();
    }

    static class Archives extends Repositories<Archive> {
        Archives() {
            super(Archive.class);
        }
    }

    static class LeakyArchives extends Repositories<LeakyArchive> {
        LeakyArchives() {
            super(LeakyArchive.class);
        }
    }

    @Test
    void securityOnAFragmentBehindARepositorysCacheStopsStartUp() {
        assertThatThrownBy(() -> {
                    try (App app = start(Global.class, LeakyArchives.class, ArchiveSearch.class)) {
                        app.get(LeakyArchive.class);
                    }
                })
                .rootCause()
                .hasMessageContainingAll("LeakyArchive.oldest()", "ArchiveSearch", "a hit would skip")
                .hasMessageNotContaining("search()");
    }

    /** Spring Data's own proxies, with no database behind them. */
    abstract static class Repositories<R extends Repository<String, Long>>
            extends RepositoryFactoryBeanSupport<R, String, Long> {
        Repositories(Class<R> type) {
            super(type);
        }

        @Autowired
        void use(ArchiveSearch fragment) {
            setRepositoryFragments(RepositoryFragments.just(fragment));
        }

        @Override
        protected RepositoryFactorySupport createRepositoryFactory() {
            return new RepositoryFactorySupport() {
                @Override
                public <T, I> EntityInformation<T, I> getEntityInformation(Class<T> type) {
                    throw new UnsupportedOperationException();
                }

                @Override
                protected Object getTargetRepository(RepositoryInformation information) {
                    return new Object();
                }

                @Override
                protected Class<?> getRepositoryBaseClass(RepositoryMetadata metadata) {
                    return Object.class;
                }
            };
        }
    }
}
