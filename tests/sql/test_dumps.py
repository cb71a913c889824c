from downwind.sql.lexing.dumps import without_repeated_rows

from support import brief

TABLE = "create type state as enum ('new', 'sent', 'lost');\ncreate table orders (id bigint, note text, state state);\n"
ROWS = [f"({n}, 'it''s order {n}; (sent)', 'new')" for n in range(8000)]


def test_a_dump_keeps_its_lines_and_only_the_rows_that_tell_something():
    single = "".join(f"insert into orders values {row};\n" for row in ROWS)
    batch = "insert into orders values\n" + ",\n".join([*ROWS, "(1, 'a', 'lost')", *ROWS, "(2, null)"]) + ";\n"
    computed = "insert into orders values (1, 'a', 'new'), ((select max(id) from old), 'a', 'new');\n"
    dump = TABLE + single + batch + computed
    short = without_repeated_rows(dump, "postgres")
    assert len(short) < len(dump) / 10
    assert short.count("\n") == dump.count("\n")
    for row in ("(1, 'a', 'lost'),", "(2, null);", computed.strip()):
        assert short.split("\n").index(row) == dump.split("\n").index(row)


def test_a_row_stays_where_other_statements_came_since_its_like():
    routine = "create function f{0}() returns void as $$\ninsert into log values (1);\n$$ language sql;\n"
    routines = "".join(map(routine.format, range(3000)))
    assert without_repeated_rows(routines, "postgres") == routines


def test_a_small_file_is_read_whole():
    small = "insert into orders values (1), (2);\n" * 100
    assert without_repeated_rows(small, "postgres") == small


def test_a_quote_after_a_backslash_does_not_end_a_string_in_mysql():
    dump = "INSERT INTO `orders` VALUES (1,'a\\');(',0x1F),(2,'a\\');(',0x2F);\n" * 5000
    assert without_repeated_rows(dump, "mysql").strip() == "INSERT INTO `orders` VALUES (1,'a\\');(',0x1F);"


def test_a_dump_still_breaks_when_a_column_that_it_fills_goes(repo):
    rows = "".join(f"insert into orders (id, note, state) values {row};\n" for row in ROWS)
    repo.commit({"schema.sql": TABLE, "rows.sql": rows})
    repo.write({"schema.sql": TABLE.replace("note text", "remark text")})
    (finding,) = repo.check()["findings"]
    assert "rows.sql:1" in brief(finding)
