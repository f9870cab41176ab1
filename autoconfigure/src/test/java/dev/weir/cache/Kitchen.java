package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.weir.testing.App;
import dev.weir.testing.TestDatabase;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.jooq.DSLContext;
import org.jooq.impl.DSL;
import org.jooq.tools.jdbc.JDBCUtils;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Two nodes on one database of dishes, with {@code JdbcClient}, MyBatis and jOOQ. */
final class Kitchen implements AutoCloseable {

    static final String PRICES = "select id, price from dish order by id";

    interface Mapper {
        @Select("${sql}")
        List<Map<String, Object>> select(String sql);

        @Update("${sql}")
        void update(String sql);
    }

    static class Beans {
        @Bean
        JdbcTransactionManager transactions(HikariDataSource pool) {
            return new JdbcTransactionManager(pool);
        }

        @Bean
        SqlSessionFactory sessions(HikariDataSource pool) throws Exception {
            SqlSessionFactoryBean factory = new SqlSessionFactoryBean();
            factory.setDataSource(pool);
            factory.getObject().getConfiguration().addMapper(Mapper.class);
            return factory.getObject();
        }
    }

    final TestDatabase database = newDatabase();
    final TestRedis redis;
    final Nodes nodes;

    Kitchen(TestRedis redis) {
        this.redis = redis;
        nodes = new Nodes(application(App.on(redis), database), 2);
    }

    static TestDatabase newDatabase() {
        return TestDatabase.create(
                "create table chef (id int primary key, name varchar(50))",
                "create table menu (id int primary key, title varchar(50), chef_id int, foreign key (chef_id) references chef (id) on delete cascade)",
                "create table dish (id int primary key, price int, menu_id int, foreign key (menu_id) references menu (id) on delete cascade on update cascade)",
                "create table note (id int primary key, body varchar(200))",
                "create view cheap as select id, price from dish where price < 1000",
                "create view cheapest as select min(price) as lowest from cheap",
                "insert into chef values (1, 'Ada')",
                "insert into menu values (1, 'Lunch', 1)",
                "insert into dish values (1, 10, 1), (2, 20, 1)");
    }

    static App.Builder application(App.Builder on, TestDatabase database) {
        return database.addTo(Queries.addTo(on)).with(Beans.class);
    }

    void reset() {
        database.run(
                "delete from dish",
                "delete from menu",
                "delete from chef",
                "delete from note",
                "insert into chef values (1, 'Ada')",
                "insert into menu values (1, 'Lunch', 1)",
                "insert into dish values (1, 10, 1), (2, 20, 1)");
        nodes.clear(redis);
    }

    DataSource source(int node) {
        return nodes.get(node, DataSource.class);
    }

    Queries queries(int node) {
        return nodes.get(node, Queries.class);
    }

    int loads() {
        return queries(0).loads() + queries(1).loads();
    }

    static String select(DataSource source, String sql) {
        return print(JdbcClient.create(source).sql(sql).query().listOfRows());
    }

    static String print(List<? extends Map<String, ?>> rows) {
        return rows.stream().map(row -> new TreeMap<>(row).values()).toList().toString();
    }

    /** What the database says, past all caches. */
    String truth(String sql) {
        return select(new DriverManagerDataSource(database.url()), sql);
    }

    String cached(int node, String sql) {
        return queries(node).cached(sql, () -> select(source(node), sql));
    }

    void execute(int node, String sql) {
        new JdbcTemplate(source(node)).execute(sql);
    }

    TransactionTemplate transaction(int node) {
        return new TransactionTemplate(nodes.get(node, PlatformTransactionManager.class));
    }

    Mapper mapper(int node, ExecutorType type) {
        return new SqlSessionTemplate(nodes.get(node, SqlSessionFactory.class), type).getMapper(Mapper.class);
    }

    DSLContext jooq(int node) {
        return DSL.using(new TransactionAwareDataSourceProxy(source(node)), JDBCUtils.dialect(database.url()));
    }

    /** The read is cached on both nodes, the write changes its result, and afterwards both nodes give the new one. */
    void assertReaches(IntFunction<String> read, Runnable write, Supplier<String> truth) {
        String before = warm(read);
        assertThat(before).isEqualTo(truth.get());

        write.run();

        assertThat(truth.get()).as("the write's effect").isNotEqualTo(before);
        assertThat(read.apply(0)).as("the writer's node").isEqualTo(truth.get());
        nodes.awaitMessages(redis);
        assertThat(read.apply(1)).as("the other node").isEqualTo(truth.get());
    }

    void assertReaches(String query, Runnable write) {
        assertReaches(node -> cached(node, query), write, () -> truth(query));
    }

    void assertSpares(String query, Runnable write) {
        warm(node -> cached(node, query));
        int loads = loads();

        write.run();

        nodes.awaitMessages(redis);
        assertThat(List.of(cached(0, query), cached(1, query))).containsOnly(truth(query));
        assertThat(loads()).as("loads").isEqualTo(loads);
    }

    private String warm(IntFunction<String> read) {
        nodes.awaitMessages(redis);
        String first = read.apply(0);
        assertThat(read.apply(1)).isEqualTo(first);
        int loads = loads();
        assertThat(List.of(read.apply(0), read.apply(1))).containsOnly(first);
        assertThat(loads()).as("loads, as the first call is cached").isEqualTo(loads);
        return first;
    }

    @Override
    public void close() {
        nodes.close();
    }
}
