package dev.weir.cache;

import static dev.weir.cache.Kitchen.PRICES;
import static dev.weir.testing.TestDatabase.KIND;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weir.testing.TestDatabase.Kind;
import dev.weir.testing.TestRedis;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.ibatis.session.ExecutorType;
import org.h2.api.Trigger;
import org.jooq.DSLContext;
import org.jooq.impl.DSL;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;

/** Which statements invalidate which reads. */
@Tag("database")
class TableStatementsTest {

    private static Kitchen kitchen;

    @BeforeAll
    static void start() {
        kitchen = new Kitchen(TestRedis.single());
        kitchen.database.run(
                switch (KIND) {
                    case H2 ->
                        new String[] {
                            "create alias raise for '" + TableStatementsTest.class.getName() + "$Routines.raise'",
                            "create alias raised for '" + TableStatementsTest.class.getName() + "$Routines.raise'",
                            "create table \"odd name\" (id int)"
                        };
                    case POSTGRES ->
                        new String[] {
                            "create procedure raise() language sql as 'update dish set price = price + 1'",
                            "create function raised() returns int language sql as 'update dish set price = price + 1; select 1'",
                            "create function total() returns bigint stable language sql as 'select sum(price) from dish'",
                            "create table \"odd name\" (id int)",
                            "create table sale (id int) partition by range (id)",
                            "create table early partition of sale for values from (0) to (10)"
                        };
                    case MARIADB ->
                        new String[] {
                            "create procedure raise() update dish set price = price + 1",
                            "create function raised() returns int begin update dish set price = price + 1; return 1; end",
                            "create function total() returns int reads sql data return (select sum(price) from dish)",
                            "create table `odd name` (id int)"
                        };
                });
    }

    /** H2's procedures are Java methods. */
    public static final class Routines {
        private Routines() {}

        public static int raise(Connection connection) throws SQLException {
            try (Statement statement = connection.createStatement()) {
                return statement.executeUpdate("update dish set price = price + 1");
            }
        }
    }

    @AfterAll
    static void stop() {
        kitchen.close();
    }

    @BeforeEach
    void reset() {
        kitchen.reset();
    }

    private static String inDialect(String sql) {
        String schema =
                KIND == Kind.MARIADB ? kitchen.truth("select database()").replaceAll("\\W", "") : "public";
        return sql.replace("SCHEMA", schema).replace('"', KIND == Kind.MARIADB ? '`' : '"');
    }

    /** A line that begins with the names of databases is only for those. */
    private static Stream<String> forThisDatabase(String lines) {
        return lines.lines()
                .filter(line -> !line.matches("[A-Z2 ]+:.*") || line.split(":", 2)[0].contains(KIND.name()))
                .map(line -> line.replaceFirst("^[A-Z2 ]+: ", "").replace("<br>", "\n"));
    }

    static Stream<String> writes() {
        return forThisDatabase("""
                update dish set price = 11 where id = 1
                insert into dish values (3, 30, 1)
                insert into dish select id + 5, 1, id from menu
                delete from dish where id = 2
                truncate table dish
                alter table dish alter column price set default 1; update dish set price = 3
                update "dish" set price = 11
                update SCHEMA.dish set price = 11
                update SCHEMA . "dish" d set price = 11
                /* select */ update /* note */ dish -- it's menu<br>set price = 11
                -- it's a comment<br>delete from dish
                update dish set price = length('; select -- /*')
                delete from menu
                delete from chef
                call raise()
                select raised()
                H2 POSTGRES: UPDATE DISH SET PRICE = 11
                H2 POSTGRES: select 1; delete from dish
                H2 POSTGRES: merge into dish d using menu m on d.id = m.id when matched then update set price = 11
                H2: merge into dish key (id) values (1, 11, 1)
                H2: select price from final table (update dish set price = 11)
                POSTGRES: insert into dish values (1, 11, 1) on conflict (id) do update set price = excluded.price
                POSTGRES: with gone as (delete from dish where id = 1 returning id) select count(*) from gone
                POSTGRES: with m as (select id from menu) update dish set price = 11 from m where m.id = menu_id
                POSTGRES: update dish set price = 11 returning id
                POSTGRES: with a as (select $$'$$), b as (delete from dish returning $$'$$) select 1
                POSTGRES: with a as (select E'\\''), b as (delete from dish returning E'\\'') select 1
                POSTGRES: with a as (select '\\'), b as (delete from dish returning '\\') select 1
                POSTGRES: do $$ begin perform raised(); end $$
                POSTGRES: truncate chef cascade
                POSTGRES MARIADB: update cheap set price = 11
                POSTGRES MARIADB: delete from dish where id = 1 returning price
                MARIADB: insert into dish values (1, 11, 1) on duplicate key update price = 11
                MARIADB: replace into dish values (1, 11, 1)
                MARIADB: insert ignore dish set id = 3, price = 3, menu_id = 1
                MARIADB: update menu m join dish d on d.menu_id = m.id set d.price = 11
                MARIADB: update menu, dish set price = 11
                MARIADB: delete d from menu m join dish d on d.menu_id = m.id
                MARIADB: # it's a comment<br>delete from dish
                MARIADB: /*! delete from dish */""").filter(sql -> KIND != Kind.MARIADB || !sql.startsWith("alter"));
    }

    @ParameterizedTest
    @MethodSource("writes")
    void aWriteInvalidatesWithNoTransaction(String sql) {
        kitchen.assertReaches(PRICES, () -> kitchen.execute(0, inDialect(sql)));
    }

    @ParameterizedTest
    @MethodSource("writes")
    void aWriteInvalidatesWhenItCommits(String sql) {
        kitchen.assertReaches(
                PRICES,
                () -> kitchen.transaction(0).executeWithoutResult(status -> {
                    kitchen.execute(0, inDialect(sql));
                    // Whatever the other node stores now is old once this commits. DDL would make it wait.
                    if (!sql.matches("(truncate|alter).*")) {
                        Callers.start(() -> kitchen.cached(1, PRICES)).result();
                    }
                }));
    }

    static Stream<String> harmless() {
        return forThisDatabase("""
                select price from dish where id = 1 for update
                insert into note values (1, 'update dish set price = 0; delete from dish')
                insert into note values (1, 'it''s dish') /* delete from dish */ -- truncate dish
                select 'delete from dish', "price" as "update" from dish
                insert into note select id, 'x' from dish
                update note set body = 'x' where id in (select id from dish)
                delete from note where id in (select id from dish)
                insert into chef values (2, 'Bo')
                update chef set name = 'Bo'
                select replace(name, 'a', 'b') from chef
                H2 POSTGRES: select 1 from note where body like 'a' escape '\\' and body <> 'CREATE'
                POSTGRES: select price from dish for no key update
                POSTGRES MARIADB: select total()""");
    }

    @ParameterizedTest
    @MethodSource("harmless")
    void aStatementThatCannotChangeTheResultLeavesIt(String sql) {
        kitchen.assertSpares(PRICES, () -> kitchen.execute(0, inDialect(sql)));
    }

    static Stream<String> reads() {
        return forThisDatabase("""
                select max(price) from "dish"
                select max(d.price) from menu m, SCHEMA.dish d
                select (select max(price) from dish) from menu
                select max(price) from menu /* x */ join -- y<br>dish on 1 = 1
                with all_of as (select price from dish) select max(price) from all_of
                select max(price) from cheap
                select lowest from cheapest
                POSTGRES MARIADB: select total()""");
    }

    @ParameterizedTest
    @MethodSource("reads")
    void aReadDependsOnAllItsTables(String sql) {
        kitchen.assertReaches(inDialect(sql), () -> kitchen.execute(0, "update dish set price = 77"));
    }

    @Test
    void aViewDependsOnlyOnItsOwnTables() {
        kitchen.assertSpares(
                "select lowest from cheapest", () -> kitchen.execute(0, "insert into note values (1, 'x')"));
    }

    @Test
    void anUpdateThatCascadesCounts() {
        kitchen.assertReaches("select max(menu_id) from dish", () -> kitchen.execute(0, "update menu set id = 5"));
    }

    @Test
    void aNameMayHaveSpaces() {
        kitchen.assertReaches(
                inDialect("select count(*) from \"odd name\""),
                () -> kitchen.execute(0, inDialect("insert into \"odd name\" values (1)")));
    }

    @Test
    void aPartitionAndItsTableChangeEachOther() {
        assumeTrue(KIND == Kind.POSTGRES);
        kitchen.assertReaches("select count(*) from sale", () -> kitchen.execute(0, "insert into early values (1)"));
        kitchen.assertReaches("select count(*) from early", () -> kitchen.execute(0, "insert into sale values (2)"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatIsMadeAfterStartUpCounts(boolean fromOutside) {
        String table = "late_" + fromOutside;
        Consumer<String> ddl = fromOutside ? kitchen.database::run : sql -> kitchen.execute(1, sql);
        kitchen.cached(0, PRICES);
        kitchen.execute(1, "select 1 from dish");
        ddl.accept("create table " + table
                + " (id int, chef_id int, foreign key (chef_id) references chef (id) on delete cascade)");
        ddl.accept("create view v_" + table + " as select id from " + table);
        String query = "select count(*) from menu, v_" + table;

        kitchen.assertReaches(query, () -> kitchen.execute(0, "insert into " + table + " values (1, 1)"));
        kitchen.assertReaches("select count(*) from " + table, () -> kitchen.execute(0, "delete from chef"));
    }

    @Test
    void aViewThatAnotherNodeRedefinesIsReadAgain() {
        kitchen.execute(1, "create view moving as select id from menu");
        kitchen.cached(0, "select count(*) from moving");
        kitchen.execute(1, "create or replace view moving as select id from note");

        kitchen.assertReaches(
                "select count(*) from moving", () -> kitchen.execute(0, "insert into note values (1, 'x')"));
    }

    @Test
    void batchesCount() {
        JdbcTemplate jdbc = new JdbcTemplate(kitchen.source(0));
        kitchen.assertReaches(
                PRICES,
                () -> jdbc.batchUpdate(
                        "update dish set price = ? where id = ?", List.of(new Object[] {5, 1}, new Object[] {6, 2})));
        kitchen.assertReaches(
                PRICES, () -> jdbc.batchUpdate("update note set body = 'x'", "update dish set price = 7"));
    }

    @Test
    void aRowThatIsChangedThroughItsResultSetCounts() {
        kitchen.assertReaches(
                PRICES,
                () -> new JdbcTemplate(kitchen.source(0)).execute((ConnectionCallback<Boolean>) connection -> {
                    try (Statement statement = connection.createStatement(
                                    ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_UPDATABLE);
                            ResultSet rows = statement.executeQuery(PRICES)) {
                        rows.next();
                        rows.updateInt("price", 5);
                        rows.updateRow();
                        return true;
                    }
                }));
    }

    @Test
    void aWriteThroughTheStatementOfAResultSetCounts() {
        kitchen.assertReaches(
                PRICES,
                () -> new JdbcTemplate(kitchen.source(0)).execute((ConnectionCallback<Integer>) connection -> {
                    try (Statement statement = connection.createStatement();
                            ResultSet rows = statement.executeQuery(PRICES)) {
                        return rows.getStatement().executeUpdate("update dish set price = 5");
                    }
                }));
    }

    /** H2's triggers are Java classes. */
    public static final class Raising implements Trigger {
        @Override
        public void fire(Connection connection, Object[] before, Object[] after) throws SQLException {
            Routines.raise(connection);
        }
    }

    @Test
    void whatATriggerWritesCounts() {
        kitchen.execute(0, "create table inflation (id int)");
        String trigger = "create trigger raising after insert on inflation for each row ";
        if (KIND == Kind.POSTGRES) {
            kitchen.execute(
                    0,
                    "create function raising() returns trigger language plpgsql as 'begin update dish set price = 5; return new; end'");
        }
        kitchen.execute(
                0,
                switch (KIND) {
                    case H2 -> trigger + "call '" + Raising.class.getName() + "'";
                    case POSTGRES -> trigger + "execute function raising()";
                    case MARIADB -> trigger + "update dish set price = 5";
                });
        Runnable write = () -> kitchen.execute(0, "insert into inflation values (1)");

        kitchen.assertReaches(PRICES, write);
        if (KIND != Kind.H2) {
            kitchen.assertSpares("select name from chef", write);
        }
    }

    @Test
    void whatRowSecurityReadsCounts() {
        assumeTrue(KIND == Kind.POSTGRES);
        kitchen.execute(0, """
                create role guest; create table secret as select 1 as id; grant select on secret, note to guest;
                alter table secret enable row level security;
                create policy noted on secret using (id in (select id from note))""");
        Supplier<String> asGuest = () -> kitchen.transaction(0).execute(status -> {
            kitchen.execute(0, "set local role guest");
            return Kitchen.select(kitchen.source(0), "select count(*) from secret");
        });

        kitchen.assertReaches(
                node -> kitchen.queries(node).cached("secret", asGuest),
                () -> kitchen.execute(0, "insert into note values (1, 'x')"),
                asGuest);
    }

    @Test
    void aWriteThroughTheDriversOwnConnectionCounts() {
        kitchen.assertReaches(
                PRICES,
                () -> new JdbcTemplate(kitchen.source(0)).execute((ConnectionCallback<Integer>) connection -> {
                    try (Statement statement =
                            connection.unwrap(Connection.class).createStatement()) {
                        return statement.executeUpdate("update dish set price = 5");
                    }
                }));
    }

    @ParameterizedTest
    @EnumSource(names = {"SIMPLE", "REUSE", "BATCH"})
    void myBatisCounts(ExecutorType type) {
        kitchen.assertReaches(
                node -> kitchen.queries(node)
                        .cached(
                                "mapped",
                                () -> Kitchen.print(kitchen.mapper(node, type).select(PRICES))),
                () -> kitchen.transaction(0)
                        .executeWithoutResult(status -> kitchen.mapper(0, type).update("update dish set price = 5")),
                () -> kitchen.truth(PRICES));
    }

    @Test
    void jooqCounts() {
        var dish = DSL.table(DSL.name("dish"));
        var id = DSL.field(DSL.name("dish", "id"), Integer.class);
        var price = DSL.field(DSL.name("price"), Integer.class);
        IntFunction<String> read = node -> kitchen.queries(node)
                .cached(
                        "jooq",
                        () -> Kitchen.print(kitchen.jooq(node)
                                .select(id, price)
                                .from(dish)
                                .orderBy(id)
                                .fetchMaps()));
        DSLContext jooq = kitchen.jooq(0);

        for (Runnable write : List.<Runnable>of(
                () -> jooq.update(dish).set(price, 5).execute(),
                () -> jooq.insertInto(dish, id, price)
                        .values(1, 6)
                        .onConflict(id)
                        .doUpdate()
                        .set(price, 6)
                        .execute(),
                () -> jooq.insertInto(dish, id, price)
                        .values(3, 7)
                        .returningResult(id)
                        .fetch(),
                () -> jooq.batch(
                                jooq.update(dish).set(price, 8),
                                jooq.deleteFrom(dish).where(id.eq(3)))
                        .execute(),
                () -> jooq.transaction(
                        own -> own.dsl().update(dish).set(price, 9).execute()),
                () -> jooq.truncate(dish).execute())) {
            kitchen.assertReaches(read, write, () -> kitchen.truth(PRICES));
        }
    }

    @Test
    void noSqlIsTooLargeOrTooOddToRun() {
        String large = "update dish set price = 5 /* " + "x ".repeat(1 << 20) + "*/";
        kitchen.assertReaches(PRICES, () -> kitchen.execute(0, large));

        assertThatThrownBy(() -> kitchen.execute(0, "select ' from [ /* \"")).isInstanceOf(DataAccessException.class);
        kitchen.assertReaches(PRICES, () -> kitchen.execute(0, "update dish set price = 6"));
    }
}
