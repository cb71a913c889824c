"""SQL in annotations, in mapper files, in home-made migrations, and in strings that nothing is seen to run."""

import pytest

from support import reads

SCHEMA = {"pom.xml": "", "db/V1__users.sql": "create table users (id int, name text, old text, city text);"}
JDBI = "package shop;\nimport org.jdbi.v3.sqlobject.statement.*;\n"
MYBATIS = "package shop;\nimport org.apache.ibatis.annotations.*;\n"


def java(repo, head, body):
    return repo.write(SCHEMA | {"src/main/java/shop/Users.java": head + body})


@pytest.mark.parametrize(
    ("head", "method"),
    [
        (JDBI, '@SqlQuery("select old from users where id in (<ids>) and name = :u.name") String f(User u);'),
        (JDBI, 'String ALL = "select old from users ";\n@SqlQuery(ALL + "where id = ? and name > \'<a>\'") String f(int id);'),
        (MYBATIS, '@Select({"select old from users", "where id = #{id, jdbcType=INT} order by name"}) String f(int id);'),
        (MYBATIS, '@Select("<script>select old from users <where><if test=\'x\'>and id &lt; #{x}</if></where> order by name</script>") String f();'),
    ],
)  # fmt: skip
def test_sql_in_an_annotation(repo, head, method):
    assert reads(java(repo, head, f"interface Users {{\n{method}\n}}")) == {"users.id", "users.name", "users.old"}


def test_the_columns_of_a_star_are_read_where_they_are_used(repo):
    code = """record User(String old, String city) {}
        interface Users { @SqlQuery("select * from users") User one(); }
        class App { Users users; String f() { return users.one().old(); } }"""
    assert reads(java(repo, JDBI, code)) == {"users.old"}


MAPPER = """<?xml version="1.0" encoding="UTF-8" ?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "http://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="shop.UserMapper">
  <resultMap id="user" type="User"><result property="town" column="city"/></resultMap>
  <sql id="all">select * from users</sql>
  <select id="find" resultMap="user">
    <include refid="all"/>
    <where><choose>
      <when test="ids">and id in <foreach collection="ids" item="i" open="(" separator="," close=")">#{i}</foreach></when>
      <otherwise><![CDATA[ old < #{x} ]]></otherwise>
    </choose></where>
    <if test="up">order by id</if> <if test="down">order by id desc</if>
  </select>
  <update id="save">update users <set><if test="name">name = #{name},</if></set> where id = #{id}</update>
</mapper>
"""


def mapper(repo, text=MAPPER):
    interface = MYBATIS + "@Mapper interface UserMapper { User find(); void save(User user); }"
    return repo.commit(SCHEMA | {"src/UserMapper.java": interface, "src/main/resources/UserMapper.xml": text})


def test_a_mapper_file(repo):
    assert reads(mapper(repo)) == {"users.id", "users.old", "users.city"}
    (line,) = repo.write({"db/V2__drop.sql": "alter table users drop old;"}).verdict()
    assert line.startswith("error field-removed public.users.old") and line.endswith("UserMapper.xml:10")


@pytest.mark.parametrize(
    "text", ["<mapper", '<!DOCTYPE m [<!ENTITY a "b">]><mapper namespace="shop.UserMapper">&a;</mapper>']
)
def test_a_mapper_file_that_cannot_be_read_is_a_blind_spot(repo, text):
    (spot,) = mapper(repo, text).scan()["blind_spots"]
    assert "UserMapper.xml" in spot["reason"]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'import homemade\nhomemade.go("""\n  select id, old from users""")'),
        ("a.ts", 'import { go } from "homemade";\n\ngo(`SELECT old FROM users`);'),
        ("a.go", 'package a\nimport "example.com/homemade"\nfunc f() { homemade.Go("update users set old = 1") }'),
        ("A.java", 'import com.example.Homemade;\nclass A {\nvoid f() { Homemade.go("insert into users (old) values (1)"); } }'),
    ],
)  # fmt: skip
def test_sql_that_an_unknown_library_runs_is_a_blind_spot(repo, path, code):
    (spot,) = repo.write({path: code}).scan()["blind_spots"]
    assert (spot["at"]["line"], spot["reason"][:20]) == (3, "this SQL is not read")


def test_prose_comments_and_logs_are_not_sql(repo):
    code = '''"""Select a file from the list."""\n# "SELECT a FROM b"\nlogger.info("DELETE FROM users failed")'''
    assert repo.write({"a.py": code}).scan()["blind_spots"] == []


def test_a_connection_from_a_library_that_is_not_known(repo):
    code = 'from company.db import connect\nconnect().execute("SELECT old FROM users")'
    assert reads(repo.write(SCHEMA | {"a.py": code})) == {"users.old"}


STEPS = """package db
import "database/sql"
var steps = []Step{
    {Up: func(tx *sql.Tx) { tx.Exec("create table users (id int, old text, kept text)") }},
    //
}
func names(db *sql.DB) { db.Query("select old, kept from users") }
"""


@pytest.mark.parametrize(
    ("step", "breaks"),
    [
        ('{Up: func(tx *sql.Tx) { tx.Exec("alter table users rename old to new") }},', True),
        ('{Up: func(tx *sql.Tx) { tx.Exec("alter table users drop column old") }},', True),
        ('{Up: func(tx *sql.Tx) { tx.Exec("alter table users add x int") },\n'
         'Down: func(tx *sql.Tx) { tx.Exec("alter table users drop column old") }},', False),
    ],
)  # fmt: skip
def test_home_made_migrations(repo, step, breaks):
    repo.commit({"db/migrations.go": STEPS}).edit("db/migrations.go", "//", step)
    assert repo.check()["ok"] != breaks


def test_a_repeatable_view_outlives_the_migration_that_drops_it(repo):
    views = {"db/R__names.sql": "create or replace view names as select name from users;"}
    repo.write(SCHEMA | views | {"db/V2__drop.sql": "drop view if exists names;"})
    assert repo.fields()["public.names"] == ["name"]


def test_an_untagged_gorm_model_behind_a_wrapper(repo):
    code = """package shop
        import "gorm.io/gorm"
        type Order struct { ID uint; Total int }
        func store(db *gorm.DB, row any) { db.Create(row) }
        func place(db *gorm.DB) { store(db, &Order{Total: 1}) }"""
    assert repo.write({"shop.go": code}).fields()["public.orders"] == ["id", "total"]


def test_sqlite_fills_an_integer_key_that_a_constraint_names(repo):
    code = """import sqlite3
db = sqlite3.connect("x")
db.execute("create table tag (id integer not null, name text, constraint pk primary key (id))")
db.execute("insert into tag (name) values (?)", ["a"])"""
    assert repo.write({"a.py": code}).scan()["faults"] == []
