"""One suite of cases, which every engine must judge alike."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pytest

from datasets import NOW, WAREHOUSES, counts, custom, field, run_test, write_contract

TABLES = ["csv", "jsonl", "parquet", "duckdb", "postgres", "spark", "redshift", *WAREHOUSES]
EVERY = [*TABLES, "kafka"]
UUID = "3f2b8c1e-7a4d-4e6b-9c0a-5d1e2f3a4b5c"


def on(*names):
    return pytest.mark.parametrize("engine", names, indirect=True)


def judged(engine, cases, *args, **keys):
    """Each case is a property, its column, and the count for each check that it should fail."""
    write_contract(engine.folder, *(one for one, _, _ in cases), **keys)
    result = run_test(engine.folder, *engine.load(orders={one["name"]: values for one, values, _ in cases}), *args)
    assert [one["reason"] for one in result["blind_spots"]] == []
    assert counts(result) == {
        f"{one['name']}{' ' * (key[0] != '.')}{key}": count for one, _, fails in cases for key, count in fails.items()
    }
    assert all(one["samples"] for one in result["findings"] if one["count"] and one["level"] == "error")
    return result


def text_case(name, options, good, bad):
    return field(name, "string", options), [*good, *bad], {next(iter(options)): len(bad)}


@on(*EVERY)
def test_text(engine):
    cases = [
        text_case("uuid", {"format": "uuid"}, [UUID, UUID.upper()], ["not-a-uuid", UUID + "\n", UUID.replace("-", "")]),
        text_case("email", {"format": "email"}, ["a.b+c@x.example", "o'neil@x"], ["a@", "a b@x.example", "a..b@x.y"]),
        text_case(
            "uri", {"format": "uri"}, ["https://x.example/a%20b?c=[d]#e", "data:," + "a" * 9000], ["/a", "a:b c"]
        ),
        text_case("host", {"format": "hostname"}, ["a-b.example"], ["-a.example", "a" * 64]),
        text_case("v4", {"format": "ipv4"}, ["192.0.2.255"], ["192.0.2.256", "01.0.0.1"]),
        text_case("v6", {"format": "ipv6"}, ["::", "2001:db8::192.0.2.1"], ["1::2::3"]),
        text_case("digits", {"pattern": r"^\d+$"}, ["007"], ["12\n", "\u0661\u0662", "a\n12"]),
        text_case("anywhere", {"pattern": r"b.\w"}, ["abcd", "b😀_"], ["b\nc", "bxé", "b\rc"]),
        text_case(
            "quoted", {"pattern": r"^it's \\\$\{x\}%\s\u00e9\b?$".replace(r"\b?", "")}, ["it's \\${x}%\xa0é"], ["its"]
        ),
        text_case("ahead", {"pattern": r"^(?!000)(?=.*7)[0-9]{3}$"}, ["107"], ["000", "123"]),
        text_case("word", {"pattern": r"\bis\b"}, ["it is so"], ["this"]),
        text_case("long", {"maxLength": 2}, ["😀é"], ["abc"]),
        text_case("short", {"minLength": 2}, ["ab"], ["😀"]),
        (field("sized", "string", physicalType="varchar(3)"), ["abc", "abcd"], {"maxLength": 1}),
        (field("country", "string", values=["NO", "it's"]), ["NO", "it's", "no", "NO ", "false"], {"enum": 3}),
        (field("needed", "string", required=True), ["a", "NULL", "NA"], {"required": 2}),
    ]
    judged(engine, cases)


@on(*EVERY, "spark jsonl")
def test_numbers_and_times(engine):
    day, noon = date(2024, 2, 29), datetime(2024, 2, 29, 12, tzinfo=UTC)
    cases = [
        (field("whole", "integer"), [1.0, 12.5, -3.0, float("nan"), 1e19], {"type": 3}),
        (field("small", "integer", {"format": "i8"}), [127, 128, -128, -129], {"type": 2}),
        (field("big", "integer", {"maximum": 2**53}), [2**53, 2**53 + 1, -(2**63)], {"maximum": 1}),
        (field("finite", "number"), [1.5, float("inf"), float("nan"), 1e300], {"type": 2}),
        (
            field("open", "number", {"exclusiveMinimum": 0, "exclusiveMaximum": 0.3}),
            [0.0, 0.1, 0.3],
            {"exclusiveMinimum": 1, "exclusiveMaximum": 1},
        ),
        (field("cents", "number", {"multipleOf": 0.01}), [0.07, 19.99, 1234567890.13, 0.005], {"multipleOf": 1}),
        (
            field("price", "number", {"minimum": 0.1, "multipleOf": 0.05}),
            [Decimal("0.10"), Decimal("0.09")],
            {"minimum": 1, "multipleOf": 1},
        ),
        (field("even", "integer", {"multipleOf": 2}, values=[2, 4, -3]), [2, -3, 6], {"multipleOf": 1, "enum": 1}),
        (field("flag", "boolean", values=[True]), [True, False], {"enum": 1}),
        (field("day", "date", {"minimum": "2024-02-29"}), [day, day - timedelta(1)], {"minimum": 1}),
        (
            field("at", "timestamp", {"timezone": True, "maximum": "2024-02-29T13:00:00+01:00"}),
            [noon, noon + timedelta(microseconds=1)],
            {"maximum": 1},
        ),
        (field("naive", "timestamp", {"timezone": True}), [datetime(2024, 1, 1, 9)], {"timezone": 1}),
        (
            field("local", "timestamp", {"defaultTimezone": "Europe/Paris", "minimum": "2024-07-01T10:00:00Z"}),
            [datetime(2024, 7, 1, 12), datetime(2024, 7, 1, 11, 59)],
            {"minimum": 1},
        ),
        (field("id", "integer", unique=True), [1, 2, 1, 1, None], {"unique": 2}),
        (field("name", "string", unique=True), ["a", "A", "b", "b"], {"unique": 1}),
    ]
    if engine.name == "clickhouse":  # Each of its times is a moment.
        cases = [case for case in cases if case[0]["name"] not in ("naive", "local")]
    if engine.name == "mysql":  # It holds neither NaN nor infinity.
        cases[0] = (cases[0][0], [1.0, 12.5, -3.0, 1e19], {"type": 2})
        del cases[3]
    if engine.name not in ("spark", "clickhouse"):  # They have no type for a time of day.
        cases.append(
            (field("clock", "time", {"maximum": "17:00:00"}), [time(17), time(17, 0, 0, 5000)], {"maximum": 1})
        )
    if engine.name == "spark jsonl":  # To Spark, a line with NaN is not JSON.
        cases = [case for case in cases if case[0]["name"] not in ("whole", "finite")]
    judged(engine, cases)


@on("csv", "parquet", "postgres", "spark csv", "redshift", *WAREHOUSES)
def test_text_is_never_coerced(engine):
    def held(name, kind, options=None):
        return field(name, kind, options, physicalType="text")

    cases = [
        (held("n", "integer", {"minimum": 0}), ["007", "12.5", "abc", "1_000", "0x10", "-1", "3.0", "9" * 19], {"type": 5, "minimum": 1}),
        (held("x", "number"), ["1e3", "+.5", "1_0", "NaN", "1e999", "true", "1d"], {"type": 5}),
        (held("b", "boolean"), ["TRUE", "f", "0", "2", "maybe"], {"type": 2}),
        (held("d", "date"), ["2024-02-29", "2023-02-29", "2024-1-1", "2024-01-01T10:00:00Z", "today"], {"type": 4}),
        (held("t", "timestamp", {"timezone": True, "minimum": "2024-01-01T10:00:00Z"}),
         ["2024-01-01t10:00:00z", "2024-01-01 12:00+02", "2024-01-01T10:00:00.123456789+0100", "2024-01-01 10:00:00", "2024-01-01T24:00:00Z"],
         {"type": 1, "timezone": 1, "minimum": 1}),
        (held("eu", "date", {"format": "d.M.yyyy", "maximum": "2024-02-01"}), ["1.2.2024", "02.02.2024", "30.2.2024", "2024-01-01"], {"type": 2, "maximum": 1}),
        (held("us", "timestamp", {"format": "MMM d, yyyy h:mm a", "minimum": "2024-03-05T12:00:00"}), ["Mar 5, 2024 12:00 PM", "Mar 5, 2024 12:59 AM", "Foo 5, 2024 1:00 PM"], {"type": 1, "minimum": 1}),
    ]  # fmt: skip
    judged(engine, cases)


@on("parquet", "duckdb", "postgres", "spark", *WAREHOUSES)
def test_a_column_of_another_type(engine):
    cases = [
        (field("digits", "integer", {"minimum": 2}), ["1", "2"], {"type": 2, "minimum": 1}),
        (field("mixed", "integer"), ["1", "abc", "3"], {"type": 1}),
        (field("code", "string", {"minLength": 5}), [1, 2], {"type": 2}),
        (field("flag", "integer"), [True], {"type": 1}),
    ]
    result = judged(engine, cases[: 3 if engine.name == "mysql" else 4])  # Its boolean is an integer.
    assert [one["value"] for one in result["findings"][2]["samples"]] == ["abc"]


@on("jsonl", "kafka", "spark jsonl")
def test_json_has_types_of_its_own(engine):
    cases = [
        (field("n", "integer"), [1, 12.0, 1e3, True, "1", 2**63, [1]], {"type": 4}),
        (field("x", "number"), [1, 2**64 - 1, 2**64, "1.5", False], {"type": 3}),
        (field("s", "string", required=True), ["", "a", 1, "a\0", {}, None], {"type": 3, "required": 2}),
        (field("b", "boolean"), [False, 0, "true"], {"type": 2}),
        (
            field("t", "timestamp"),
            ["2024-01-01T00:00:00Z", "2024-01-01T00:00:00", 1700000000],
            {"type": 1, "timezone": 1},
        ),
        (field("any", "", values=[1, "a", True]), [1.0, "a", True, "1", False, []], {"enum": 3}),
        (field('a."b"/~', "integer"), [1, "x"], {"type": 1}),
    ]
    judged(engine, cases)


@on(*(one for one in EVERY if one != "redshift"), "spark jsonl")
def test_nested(engine):
    line = field(
        "",
        "object",
        properties=[
            field("sku", "string", {"pattern": "^S"}, required=True),
            field("sizes", "array", items=field("", "integer", {"minimum": 1})),
        ],
    )
    cases = [
        (field("id", "integer"), [1, 2, 3, 4], {}),
        (field("to", "object", properties=[field("city", "string", required=True), field("zip", "string", {"minLength": 4}, unique=True)]),
         [{"city": "Oslo", "zip": "0150"}, {"city": None, "zip": "0150"}, {"city": "Bergen", "zip": "5"}],
         {".city required": 1, ".zip minLength": 1, ".zip unique": 1}),
        (field("tags", "array", {"minItems": 1, "maxItems": 2, "uniqueItems": True}, items=field("", "string", values=["a", "b"])),
         [["a", "b"], [], ["a", "a", "c"], [None]],
         {"minItems": 1, "maxItems": 1, "uniqueItems": 1, "items.enum": 1, "items.required": 1}),
        (field("lines", "array", items=line),
         [[{"sku": "S1", "sizes": [1]}, {"sku": "X", "sizes": [2, 0]}], [{"sku": None, "sizes": None}], []],
         {".sku pattern": 1, ".sku required": 1, ".sizes items.minimum": 1}),
    ]  # fmt: skip
    result = judged(engine, cases)
    values = {one["check"]: one["samples"][0]["value"] for one in result["findings"]}
    assert (values["items.minimum"], values["pattern"].strip('"')) == ("0", "X")


@on("jsonl", "parquet", "postgres", "spark", *WAREHOUSES)
def test_maps(engine):
    arrow = pytest.importorskip("pyarrow", reason="pyarrow is not installed")
    pair = {"key": field("", "string", {"pattern": "^[a-z]+$"}), "value": field("", "integer", {"minimum": 0})}
    write_contract(engine.folder, field("stock", "map", map=pair))
    values = [{"a": 1}, {"A": 1, "b": -1}, {"c": None}, None]
    table = arrow.table({"stock": arrow.array(values, arrow.map_(arrow.string(), arrow.int64()))})
    result = run_test(engine.folder, *engine.load(orders=table if engine.is_typed else {"stock": values}))
    assert (counts(result), result["blind_spots"]) == ({"stock keys.pattern": 1, "stock values.minimum": 1}, [])


@on(*EVERY)
def test_presence(engine):
    properties = (
        field("id", "integer", {"minimum": 2}),
        field("note", "string", {"minLength": 1}),
        field("user_id", "integer", {"minimum": 0}, required=True, unique=True),
    )
    data = engine.load(orders={"id": [1, 2], "userid": [7, 8]})
    write_contract(engine.folder, *properties)
    result = run_test(engine.folder, *data)
    assert counts(result) == {"id minimum": 1, "user_id required": 2}
    stray = "USERID undeclared" if engine.name == "snowflake" else "userid undeclared"
    assert (counts(result, "warning"), result["blind_spots"]) == ({stray: 2}, [])
    write_contract(engine.folder, field("id", "integer"), properties[1], **custom(closed=True))
    assert counts(run_test(engine.folder, *data)) == {stray: 2}


def rule(id, metric, unit="rows", arguments=None, **comparison):
    return {"id": id, "metric": metric, "unit": unit, **comparison} | ({"arguments": arguments} if arguments else {})


@on(*TABLES)
def test_quality_rules_and_relationships(engine):
    sides = {"mustBe": (2, 3), "mustNotBe": (3, 2), "mustBeGreaterThan": (1, 2), "mustBeGreaterOrEqualTo": (2, 3), "mustBeLessThan": (3, 2),
             "mustBeLessOrEqualTo": (2, 1), "mustBeBetween": ([2, 3], [3, 4]), "mustNotBeBetween": ([3, 4], [1, 2])}  # fmt: skip
    rules = [rule(f"{key}-{at}", "nullValues", **{key: pair[at]}) for key, pair in sides.items() for at in (0, 1)]
    rules += [
        rule("share", "nullValues", "percent", mustBe=40),
        rule("too-many", "nullValues", "percent", mustBeLessThan=40),
        rule("missing", "missingValues", arguments={"missingValues": [None, "n/a"]}, mustBe=0),
        rule("listed", "invalidValues", arguments={"validValues": ["new"]}, mustBe=0),
        rule("shaped", "invalidValues", arguments={"pattern": "^n"}, mustBe=0),
        rule("twice", "duplicateValues", mustBe=0, severity="warning"),
    ]
    queries = {
        "total": ("SELECT SUM(amount) FROM {object}; -- all", 15.5),
        "negative": ("with low as (select * from orders where amount < 0) select count(*) from low", 0),
        "joined": (
            "select count(*) from ${object} o join users u on u.id = o.user_id where o.day > date '2030-01-01'",
            1,
        ),
    }
    whole = [{"id": id, "type": "sql", "query": query, "mustBe": value} for id, (query, value) in queries.items()]
    whole += [
        rule("enough", "rowCount", mustBeGreaterThan=5),
        rule("pairs", "duplicateValues", arguments={"properties": ["id", "status"]}, mustBe=0),
    ]
    users = {"name": "users", "properties": [field("id", "integer"), field("part", "integer")]}
    write_contract(
        engine.folder,
        field("id", "integer", primaryKey=True),
        field("part", "integer", primaryKey=True),
        field("status", "string", quality=rules),
        field("user_id", "integer", relationships=[{"to": "users.id"}]),
        field(
            "amount",
            "number",
            quality=[
                {"id": "top", "type": "sql", "query": "select max({property}) from {object}", "mustBeLessThan": 10}
            ],
        ),
        field("day", "date"),
        quality=whole,
        objects=[
            users | {"relationships": [{"from": ["users.id", "users.part"], "to": ["orders.user_id", "orders.part"]}]}
        ],
    )
    orders = {
        "id": [1, 1, 2, 2, 3],
        "part": [1, 2, 1, 1, 1],
        "status": ["new", "new", "n/a"],
        "user_id": [7, 8, 9, 9],
        "amount": [10.0, 6.5, -1.0],
        "day": [date(2030, 1, 1), date(2030, 1, 2)],
    }
    result = run_test(engine.folder, *engine.load(orders=orders, users={"id": [7, 8], "part": [1, 1]}))
    assert [one["reason"] for one in result["blind_spots"]] == []
    assert counts(result) == {f"status {key}-1": 2 for key in sides} | {
        "status too-many": 2, "status missing": 3, "status listed": 1, "id, part primaryKey": 1, "amount top": None, "negative": None, "enough": None,
        "pairs": 1, "user_id relationship to users.id": 2, "id, part relationship to orders.user_id, orders.part": 1,
    }  # fmt: skip
    assert counts(result, "warning") == {"status twice": 1}
    samples = {one["check"]: [it["value"] for it in one["samples"]] for one in result["findings"]}
    assert (samples["primaryKey"], samples["relationship to users.id"]) == (["2, 1", "2, 1"], ["9", "9"])


def level(property, value, unit, element, **more):
    return {"property": property, "value": value, "unit": unit, "element": f"orders.{element}"} | (
        custom(**more) if more else {}
    )


@on(*EVERY)
def test_service_levels(engine):
    def ago(**length):
        return NOW - timedelta(**length)

    columns = {
        "stale": [ago(days=3)] * 599 + [datetime(2037, 1, 1, tzinfo=UTC)],
        "recent": [ago(minutes=87)] * 600,
        "sent": [ago(hours=1)] * 600,
        "late": [ago(hours=1)] + [ago(minutes=1)] * 599,
        "prompt": [ago(hours=1)] * 594 + [ago(minutes=1)] * 6,
        "slower": [ago(hours=1)] * 593 + [ago(minutes=1)] * 7,
        "hourly": [ago(minutes=90)] * 499 + [ago(minutes=30)] * 50 + [ago(minutes=91)] * 50,
    }
    levels = [
        level("latency", 120, "s", "stale"),
        level("latency", 1.5, "h", "recent"),
        *(level("latency", 120, "s", "sent", arrivedAt=name) for name in ("late", "prompt", "slower")),
        level("latency", 120, "s", "sent", arrivedAt="slower", percentile=95),
        *(level("throughput", floor, "rows/h", "hourly") for floor in (499, 500)),
        *(level("completeness", least, "percent", "hourly") for least in (99.8, 99.9)),
    ]
    write_contract(engine.folder, *(field(name, "timestamp") for name in columns), slaProperties=levels)
    result = run_test(engine.folder, *engine.load(orders=columns))
    failed = [(one["field"], one["check"], one["count"]) for one in result["findings"] if one["level"] == "error"]
    assert failed == [
        ("stale", "latency", None),
        ("sent", "lag", 599),
        ("sent", "lag", 7),
        ("hourly", "throughput", None),
        ("hourly", "completeness", 1),
    ]
    assert (counts(result, "warning"), result["blind_spots"]) == ({"stale future": 1}, [])
    assert result["runs"][0]["newest"] == "2030-06-12T12:30:00.000000Z"


@on(*EVERY, "spark csv")
def test_no_rows_under_a_volume_floor(engine):
    arrow = pytest.importorskip("pyarrow", reason="pyarrow is not installed")
    write_contract(
        engine.folder, field("at", "timestamp", required=True), slaProperties=[level("throughput", 1, "rows/d", "at")]
    )
    result = run_test(
        engine.folder, *engine.load(orders=arrow.table({"at": arrow.array([], arrow.timestamp("us", "UTC"))}))
    )
    assert counts(result) == {"at throughput": None} | ({"columns": None} if engine.name == "jsonl" else {})


@on(*EVERY)
def test_since_and_partition_limit_the_rows(engine):
    write_contract(engine.folder, field("at", "timestamp"), field("n", "integer", {"minimum": 0}, unique=True))
    data = engine.load(
        orders={
            "at": [NOW - timedelta(days=days) for days in (9, 7, 1)],
            "n": [-1, -1, 2, -4],
            "shop": ["a", "a", "b", "b"],
        }
    )
    assert counts(run_test(engine.folder, *data, "--since", "7d")) == {"n minimum": 2}
    result = run_test(engine.folder, *data, "--partition", "shop=a")
    assert (counts(result), result["runs"][0]["rows"]) == ({"n minimum": 2, "n unique": 1}, 2)


@on(*TABLES)
def test_what_cannot_run_is_a_blind_spot_and_the_rest_is_checked(engine):
    rules = [
        {"type": "custom", "engine": "soda", "implementation": "row_count > 0"},
        {"type": "sql", "query": "select no_such_function(code) from orders", "mustBe": 0},
        {"type": "sql", "query": "delete from orders", "mustBe": 0},
    ]
    write_contract(
        engine.folder,
        field("code", "string", {"pattern": "a(", "format": "iban", "minLength": 2}, classification="pii"),
        quality=rules,
    )
    data = engine.load(orders={"code": ["s", "secret"]})
    result = run_test(engine.folder, *data)
    assert (counts(result), len(result["blind_spots"])) == ({"code minLength": 1}, 5)
    assert [one["value"] for one in result["findings"][0]["samples"]] == ["***"]
    assert result["runs"][0]["rows"] == 2


@on(*EVERY)
def test_precision_and_scale(engine):
    def case(name, physical, values, wrong, kind="number"):
        return field(name, kind, physicalType=physical), values, {"precision": wrong} if wrong else {}

    exact = [Decimal(one) for one in ("999.990", "-999.99", "0.10", "1000", "-1000", "0.001")]
    cases = [
        case("exact", "decimal(5, 2)", exact, 3),
        case("wide", "numeric(38, 18)", exact, 0),
        case("binary", "numeric(5, 2)", [0.1 + 0.2, 19.99, 1.005], 1),
        case("greatest", "numeric(18, 2)", [Decimal("9999999999999999.99")], 0),
        case("whole", "number(3)", [999, -999, 1000], 1, "integer"),
    ]
    judged(engine, cases)
