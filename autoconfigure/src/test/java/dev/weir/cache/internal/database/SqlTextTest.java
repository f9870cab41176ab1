package dev.weir.cache.internal.database;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Dialects that no test database speaks, and text that is no SQL at all. */
class SqlTextTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            update [dbo].[Order Lines] set a = 1                         | order lines
            insert into db..orders values (1)                            | orders
            set nocount on update orders set a = 1                       | orders
            delete from orders output deleted.id into gone               | gone, orders
            insert all into a values (1) into b values (2) select 1 from dual | a, b
            update only orders as o set a = 1                            | orders
            select q'[it's]' from dual; delete from orders               | orders
            select 1 /* a /* b */ ' */; delete from orders               | orders
            select * from orders for update of orders skip locked        | ~~
            select a into @x from orders                                 | ~~
            """)
    void itFindsTheTablesThatAreWritten(String sql, String targets) {
        assertThat(String.join(", ", new TreeSet<>(new SqlText(sql).targets))).isEqualTo(targets);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{call p(?)}",
                "{? = call f()}",
                "begin p; end;",
                "exec p",
                "select 1 exec p",
                "declare x int",
                "copy t from stdin",
                "load data infile 'x' into table t",
                "set statement a=1 for update t set a=1",
                "refresh materialized view v"
            })
    void whatMayTouchOtherTablesIsUnclear(String sql) {
        assertThat(new SqlText(sql).isUnclear).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "call next value for s",
                "set search_path to a",
                "select truncate(a, 1) from t",
                "(select 1) union (select 2)",
                "savepoint a",
                ""
            })
    void whatCannotIsNot(String sql) {
        assertThat(new SqlText(sql).isUnclear).isFalse();
    }

    @Test
    void aWithQueryAndDualAreNoTables() {
        String sql = "with a as (select 1 from dual), b (x) as (select id from orders) select x from a, b";

        assertThat(new SqlText(sql).tables).containsExactly("orders");
    }

    @Test
    void noTextMakesItThrowOrHidesAWriteThatComesFirst() {
        List<String> pieces = List.of(
                "'", "\"", "`", "[", "]", "\\", "--", "#", "/*", "*/", "/*/", "$$", "$a", "q'", "(", ")", ";", ".", ",",
                " ", "\n", "from", "into", "update", "delete", "set", "t", "\u00e9", "\ud83d");
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            String noise = random.ints(random.nextInt(12), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining());

            assertThat(new SqlText(noise).names).doesNotContain("");
            assertThat(new SqlText("delete from orders where " + noise).targets)
                    .as(noise)
                    .contains("orders");
        }
    }
}
