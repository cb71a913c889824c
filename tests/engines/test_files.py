"""Files as people save them, and the formats that come with the `lake` extra."""

import gzip
import json
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from datasets import counts, field, places, refusal, run_test, write_contract


def zipped(data):
    """Without the time in it, so that every worker gives a test the same name."""
    return gzip.compress(data, mtime=0)


CLEAN = 'id,zip,country,amount,name\n1,0150,NO,12.5,"Åse, Jr"\n2,0151,SE,-0.25,"a ""b"""\n3,9,NO,1000,Zoë\n'
SEMICOLONS = 'id;zip;country;amount;name\n1;0150;NO;12,5;Åse, Jr\n2;0151;SE;-0,25;"a ""b"""\n3;9;NO;1000;Zoë\n'
FAULTS = {"zip minLength": 1, "amount minimum": 1}
SAVED = {
    "clean": CLEAN.encode(),
    "semicolons and decimal commas": SEMICOLONS.encode(),
    "tabs": SEMICOLONS.replace(";", "\t").encode(),
    "pipes": SEMICOLONS.replace(";", "|").encode(),
    "sep line": ("sep=;\r\n" + SEMICOLONS.replace("\n", "\r\n")).encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "mixed endings": CLEAN.replace("\n", "\r\n", 2).encode(),
    "no last line break": CLEAN.rstrip().encode(),
    "title": ('Orders by id,,,,\n"Made on 1 May, 2030"\n\n' + CLEAN).encode(),
    "plain title": ("Orders\n\n" + CLEAN).encode(),
    "empty rows": (CLEAN.replace("\n2,", "\n\n,,,,\n2,") + ",,,,\n \n").encode(),
    "footer": (CLEAN + "\nExported by Ann, 1 May\n").encode(),
    "total": (CLEAN + "Total,,,1012.25,\n").encode(),
    "row count": (CLEAN + "(3 rows)\n").encode(),
    "header in other cases": CLEAN.replace("id,zip,country", " ID ,Zip, COUNTRY").encode(),
    "spaces after commas": CLEAN.replace(",", ", ").replace(",  Jr", ", Jr").encode(),
    "trailing commas": CLEAN.replace("\n", ",\n").encode(),
    "backslashes": CLEAN.replace('""b""', r"\"b\"").encode(),
    "gzip": zipped(CLEAN.encode()),
    "gzip with a footer": zipped((CLEAN + "Total,,,1012.25,\n").encode("utf-16")),
}


@pytest.fixture
def folder(tmp_path):
    write_contract(
        tmp_path,
        field("id", "integer", required=True),
        field("zip", "string", {"minLength": 4}),
        field("country", "string", values=["NO", "SE"]),
        field("amount", "number", {"minimum": 0}),
        field("name", "string", values=["Åse, Jr", 'a "b"', "Zoë"]),
    )
    return tmp_path


def checked(folder, content, name="orders.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return run_test(folder, "--data", name)


@pytest.mark.parametrize("how", SAVED)
def test_each_way_of_saving_gives_the_clean_result(folder, how):
    result = checked(folder, SAVED[how])
    assert (counts(result), len(result["findings"]), result["runs"][0]["rows"]) == (FAULTS, 2, 3)
    assert [one["samples"][0]["row"] for one in result["findings"]] == [3, 2]
    assert bool(result["notes"]) == any(word in how for word in ("title", "footer", "total", "count", "empty"))


def test_a_place_is_the_line_in_the_file(folder):
    result = checked(folder, 'Orders\n\nid,name\n1,"two\nlines"\n\n,\nabc,Zoë\n')
    assert [places(result, at) for at in (0, 1)] == [["orders.csv:8"], ["orders.csv:4"]]


@pytest.mark.parametrize("blank", ["", "\n"])
def test_a_late_value_is_not_rounded(folder, blank):
    result = checked(folder, f"id,zip\n{blank}" + "1,0150\n" * 150_000 + "12.5,0150\n")
    assert counts(result) == {"id type": 1}
    assert result["findings"][0]["samples"] == [
        {"place": f"orders.csv:{150_002 + len(blank)}", "row": 150_001, "value": "12.5"}
    ]


def test_a_last_row_that_is_only_wrong_is_no_footer(folder):
    assert counts(checked(folder, "name,id\nZoë,1\nNotes on x,\n")) == {"id required": 1, "name enum": 1}


def test_a_late_byte_of_another_encoding(folder):
    assert counts(checked(folder, ("id,name\n" + "1,\n" * 40_000 + "2,Zoë\n").encode("cp1252"))) == {}


@pytest.mark.parametrize("row", ["4,0150", "4,0150,NO,1,Zoë,more", '4,0150,NO,1,"Zo', "4"])
def test_a_ragged_row_is_found_and_the_rest_is_checked(folder, row):
    result = checked(folder, CLEAN + row)
    assert (counts(result), places(result)) == ({"malformed": 1} | FAULTS, ["orders.csv:5"])
    assert result["runs"][0]["bad_rows"] == 3


@pytest.mark.parametrize(
    ("amount", "cause"),
    [('"1,234"', "thousands"), ("$5.00", "currency"), ("NULL", "no value"), ("01/02/2030", "ISO 8601")],
)
def test_what_is_ambiguous_names_its_cause(folder, amount, cause):
    (finding,) = checked(folder, f"id,amount\n1,{amount}\n")["findings"]
    assert (finding["rule"], cause in finding["help"]) == ("data-type", True)


@pytest.mark.parametrize("name", ["orders.csv", "orders.json", "orders.jsonl"])
def test_a_file_of_no_bytes_fails_a_volume_floor_and_lacks_what_is_required(tmp_path, name):
    write_contract(
        tmp_path,
        field("id", "integer", required=True),
        slaProperties=[{"property": "throughput", "value": 1, "unit": "rows/h"}],
    )
    assert counts(checked(tmp_path, "", name)) == {"columns": None, "throughput": None}


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", b"id,ID\n1,2\n", "2 columns are called `id`"),
        ("a.parquet", b"PAR1 cut short", "cannot be read"),
        ("a.csv.gz", zipped(CLEAN.encode())[:-12], "cannot be read"),
        ("a.json", b'[{"id": 1}, {"id"', "cannot be read"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("a.avro", b"Obj\x01 nothing", "Avro"),
        ("a.xlsx", b"PK\x03\x04 nothing", "workbook"),
    ],
)
def test_a_damaged_file_is_refused(folder, name, content, said):
    (folder / name).write_bytes(content)
    assert said in refusal(folder, "--data", name)


RECORDS = [{"id": 1, "zip": "0150", "amount": 12.5, "name": "Zoë"}, {"id": 2, "zip": "9", "amount": -1}]
LINES = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in RECORDS)


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.jsonl", ("\n" + LINES.replace("\n", "\r\n\r\n")).encode(), "a.jsonl:4"),
        ("a.json", LINES.encode("utf-8-sig"), "a.json:2"),
        ("a.ndjson", LINES.encode("utf-16"), "a.ndjson:2"),
        ("a.jsonl.gz", zipped(LINES.encode()), "a.jsonl.gz:2"),
        ("a.json", json.dumps(RECORDS, indent=2).encode(), "a.json record 2"),
        ("a.json", "".join(json.dumps(one, indent=2) for one in RECORDS).encode(), "a.json record 2"),
        ("no [ending]", LINES.encode(), "no [ending]:2"),
    ],
)
def test_json_however_it_is_saved(folder, name, content, place):
    result = checked(folder, content, name)
    assert (counts(result), places(result)) == (FAULTS, [place])


def test_a_line_that_is_no_json_object(folder):
    result = checked(folder, LINES + '[1]\nnull\n{"id": 3', "a.jsonl")
    assert (counts(result), places(result)) == ({"malformed": 3} | FAULTS, ["a.jsonl:3", "a.jsonl:4", "a.jsonl:5"])


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_a_folder_of_partitions(tmp_path, ending):
    import duckdb

    write_contract(
        tmp_path,
        field("id", "integer", unique=True),
        field("day", "date", required=True),
        field("note", "string", required=True),
    )
    for day, rows in (
        ("2030-01-01", "1 as id, 'a' as note"),
        ("2030-01-02", "'b' as note, 1 as id"),
        ("2030-02-30", "3 as id"),
    ):
        (part := tmp_path / "lake" / f"day={day}").mkdir(parents=True)
        (part / "_SUCCESS").touch()
        duckdb.sql(f"copy (select {rows}) to '{part}/part.{ending}'")
    for data in ("lake", f"lake/*/*.{ending}"):
        result = run_test(tmp_path, "--data", data)
        assert counts(result) == {"id unique": 1, "day type": 1, "note required": 1}
        assert places(result, 1) == [
            f"lake/day=2030-02-30/part.{ending}" + {"csv": ":2", "jsonl": ":1"}.get(ending, " row 1")
        ]
    result = run_test(tmp_path, "--data", "lake", "--partition", "day=2030-01-02")
    assert (result["findings"], result["runs"][0]["rows"]) == ([], 1)


def test_parquet_files_that_disagree_about_a_type(tmp_path):
    import duckdb

    write_contract(tmp_path, field("n", "integer"))
    for name, value in (("a", "1"), ("b", "true")):
        duckdb.sql(f"copy (select {value} as n) to '{tmp_path}/{name}.parquet'")
    (spot,) = run_test(tmp_path, "--data", "*.parquet")["blind_spots"]
    assert "boolean in some files" in spot["reason"]


def test_avro(tmp_path):
    fastavro = pytest.importorskip("fastavro", reason="fastavro is not installed")
    kinds = {
        "at": {"type": "long", "logicalType": "timestamp-millis"},
        "price": {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2},
        "n": ["null", "long", "string"],
    }
    schema = {
        "type": "record",
        "name": "Order",
        "fields": [{"name": name, "type": kind} for name, kind in kinds.items()],
    }
    at = datetime(2030, 1, 1, tzinfo=UTC)
    with open(tmp_path / "a.avro", "wb") as file:
        fastavro.writer(
            file,
            schema,
            [{"at": at, "price": Decimal("0.10"), "n": 1}, {"at": at, "price": Decimal("-1.50"), "n": "1"}],
            "deflate",
        )
    write_contract(
        tmp_path,
        field("at", "timestamp", {"timezone": True}),
        field("price", "number", {"minimum": 0.1}),
        field("n", "integer"),
    )
    result = run_test(tmp_path, "--data", "a.avro")
    assert (counts(result), places(result)) == ({"price minimum": 1, "n type": 1}, ["a.avro record 2"])


def write_workbook(path, **sheets):
    """Rows by their numbers."""
    main, related = (
        "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
    )

    def cell(place, value):
        if isinstance(value, date):
            return f'<c r="{place}" s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
        return (
            f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
            if isinstance(value, str)
            else f'<c r="{place}"><v>{value}</v></c>'
        )

    def links(*targets):
        listed = "".join(
            f'<Relationship Id="r{at}" Type="{related}/{kind}" Target="{target}"/>'
            for at, (kind, target) in enumerate(targets)
        )
        return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{listed}</Relationships>'

    with zipfile.ZipFile(path, "w") as book:
        listed = "".join(f'<sheet name="{name}" sheetId="{at + 1}" r:id="r{at}"/>' for at, name in enumerate(sheets))
        book.writestr("_rels/.rels", links(("officeDocument", "xl/workbook.xml")))
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns="{main}" xmlns:r="{related}"><sheets>{listed}</sheets></workbook>'
        )
        book.writestr(
            "xl/_rels/workbook.xml.rels", links(*(("worksheet", f"worksheets/{name}.xml") for name in sheets))
        )
        book.writestr(
            "xl/styles.xml",
            f'<styleSheet xmlns="{main}"><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
        )
        for name, rows in sheets.items():
            cells = {
                at: "".join(cell(f"{column}{at}", one) for column, one in zip("BCDEF", row, strict=False))
                for at, row in rows.items()
            }
            body = "".join(f'<row r="{at}">{row}</row>' for at, row in cells.items())
            book.writestr(
                f"xl/worksheets/{name}.xml", f'<worksheet xmlns="{main}"><sheetData>{body}</sheetData></worksheet>'
            )


def test_excel(tmp_path):
    pytest.importorskip("python_calamine", reason="python-calamine is not installed")
    day = date(2030, 1, 31)
    rows = {
        2: ["Orders"],
        4: ["ID", "zip", "day", "rate"],
        5: [1, "0150", day, 1e-12],
        7: [12.5, "0151", "soon", 0.5],
        8: [123456789012345, "0152", day, 1],
        10: ["Total", "", "", 1.5],
    }
    write_workbook(tmp_path / "a.xlsx", Notes={1: ["Read me"]}, Data=rows)
    write_contract(
        tmp_path,
        field("id", "integer"),
        field("zip", "string", {"minLength": 4}),
        field("day", "date"),
        field("rate", "number", {"exclusiveMinimum": 0}),
    )
    result = run_test(tmp_path, "--data", "a.xlsx")
    assert (counts(result), places(result), result["runs"][0]["rows"]) == (
        {"id type": 1, "day type": 1},
        ["a.xlsx[Data]:7"],
        3,
    )


@pytest.fixture
def keyed(tmp_path):
    rules = [{"type": "sql", "query": "select count(*) from {object}", "mustBe": 2}]
    write_contract(
        tmp_path, field("id", "integer", primaryKey=True), field("n", "integer", {"minimum": 0}), quality=rules
    )
    return pytest.importorskip("pyarrow", reason="pyarrow is not installed").table({"id": [1, 2, 3], "n": [5, -1, -2]})


@pytest.mark.parametrize("settings", [{}, {"delta.enableDeletionVectors": "true"}])
def test_delta_is_read_as_of_its_newest_version(tmp_path, keyed, settings):
    deltalake = pytest.importorskip("deltalake", reason="deltalake is not installed")
    deltalake.write_deltalake(tmp_path / "t", keyed, configuration=settings)
    deltalake.DeltaTable(tmp_path / "t").delete("id = 3")
    result = run_test(tmp_path, "--data", "t")
    assert (counts(result), places(result), result["blind_spots"]) == ({"n minimum": 1}, ["id=2"], [])


def test_iceberg_is_read_as_of_its_newest_snapshot(tmp_path, keyed):
    catalogs = pytest.importorskip("pyiceberg.catalog.sql", reason="pyiceberg is not installed")
    catalog = catalogs.SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.orders", keyed.schema)
    table.append(keyed)
    table.delete("id = 3")
    result = run_test(tmp_path, "--data", table.location())
    assert (counts(result), places(result), result["blind_spots"]) == ({"n minimum": 1}, ["id=2"], [])


@pytest.mark.slow
def test_s3(tmp_path, keyed, monkeypatch):
    s3fs = pytest.importorskip("s3fs", reason="s3fs is not installed")
    from moto.server import ThreadedMotoServer
    from pyarrow import parquet

    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    variables = {
        "ACCESS_KEY_ID": "key",
        "SECRET_ACCESS_KEY": "hunter2",
        "EC2_METADATA_DISABLED": "true",
        "ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    try:
        files = s3fs.S3FileSystem(skip_instance_cache=True)
        files.mkdir("shop")
        files.pipe(
            {
                "shop/a.csv": b"id,n\n1,5\n2,-1\n",
                "shop/lines/a.jsonl.gz": zipped(b'{"id": 1}\n{"id": 2, "n": -1}\n'),
            }
        )
        with files.open("shop/parts/a.parquet", "wb") as file:
            parquet.write_table(keyed.slice(0, 2), file)
        for url, place in (
            ("a.csv", "a.csv:3"),
            ("lines/", "lines/a.jsonl.gz:2"),
            ("parts/*.parquet", "parts/a.parquet row 2"),
        ):
            result = run_test(tmp_path, "--data", f"s3://shop/{url}")
            assert (counts(result), places(result), result["blind_spots"]) == (
                {"n minimum": 1},
                [f"s3://shop/{place}"],
                [],
            )
        assert "no file s3://shop/b.csv" in refusal(tmp_path, "--data", "s3://shop/b.csv")
    finally:
        server.stop()


def test_a_dump_with_bare_quotes_a_wrapped_header_and_utc_by_name(tmp_path):
    write_contract(
        tmp_path, field("said then", "string", {"pattern": '^"'}), field("at", "timestamp", {"timezone": True})
    )
    rows = 'said  then\tat\n"Hi" she said\t2030-01-01 10:00:00.5 UTC\n"open\t2030-01-01 10:00:00\n'
    (tmp_path / "a.tsv").write_text(rows)
    result = run_test(tmp_path, "--data", "a.tsv")
    assert (counts(result), places(result), counts(result, "warning")) == ({"at timezone": 1}, ["a.tsv:3"], {})
