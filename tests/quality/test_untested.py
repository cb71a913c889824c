"""No data passes without being tested, and a run says what it read and what it passed over."""

import gzip
from datetime import UTC, datetime
from decimal import Decimal

import downwind as library
import pytest
from downwind.model.errors import DownwindError

from datasets import counts, field, places, refusal, run_test, write_contract
from support import downwind

ID = field("id", "integer", required=True)


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def reasons(result):
    return " ".join(one["reason"] for one in result["blind_spots"])


@pytest.mark.parametrize(
    ("first", "good", "bad"), [("z.jsonl", '{"id": 1}\n', '{"id": "x"}\n'), ("z.csv", "id,n\n1,1\n", "N,id\n1,x\n")]
)
def test_a_file_in_a_folder_is_judged_by_what_it_holds(tmp_path, first, good, bad):
    write_contract(tmp_path, ID, field("n", "integer"))
    files = {first: good, "stream-1": bad, "part.0001": gzip.compress(bad.encode()), "load.log": "started\nended\n"}
    save(tmp_path / "in", files | {"README.md": "# Pings", "_SUCCESS": "", ".tmp/a.csv": bad})
    save(tmp_path / "elsewhere", {first: bad})
    (tmp_path / "in" / "linked").symlink_to(tmp_path / "elsewhere")
    result = run_test(tmp_path, "--data", "in")
    assert counts(result) == {"id type": 3}
    assert result["read"] == [f"in/linked/{first}", "in/part.0001", "in/stream-1", f"in/{first}"]
    assert "in/load.log is not tested" in reasons(result)
    assert all(name in " ".join(result["notes"]) for name in ("README.md", "_SUCCESS", ".tmp/a.csv", "stream-1"))


def test_files_beside_the_one_that_is_named_after_the_object(tmp_path):
    write_contract(tmp_path, ID)
    save(tmp_path / "in", dict.fromkeys(("orders.csv", "orders (2).csv", "orders.tsv", "users.csv"), "id\n1\n"))
    result = run_test(tmp_path, "--data", "in")
    assert ("orders (2).csv" in reasons(result), "orders.tsv" in reasons(result)) == (True, True)
    assert ("users.csv" in reasons(result), "users.csv" in result["notes"][-1]) == (False, True)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", 'id,s\n\n1,"a\n\nb"\n,\n"",""\r\n2,c\n\n'.replace("\r", ""), "a.csv: 4 empty rows"),
        ("a.csv", "id,s\r\n1,a\r\n\r\n2,b\r\n", "a.csv: 1 empty row is"),
        ("a.csv", "id,s\n1,é\n\n,\n2,b\n".encode("cp1252"), "a.csv: 2 empty rows"),
        ("a.jsonl", '\n{"id": 1}\n \n{"id": 2}\n', "a.jsonl: 2 empty lines"),
    ],
)
def test_empty_rows_are_counted(tmp_path, name, content, said):
    write_contract(tmp_path, ID, field("s", "string"))
    save(tmp_path, {name: content})
    result = run_test(tmp_path, "--data", name)
    assert (result["runs"][0]["rows"], [one[: len(said)] for one in result["notes"]]) == (2, [said])


def test_an_empty_row_of_the_only_column_may_be_a_null(tmp_path):
    write_contract(tmp_path, ID)
    save(tmp_path, {"gap.csv": "id\n1\n\n2\n", "end.csv": "id\n1\n2\n\n"})
    assert "may be null" in reasons(run_test(tmp_path, "--data", "gap.csv"))
    assert reasons(run_test(tmp_path, "--data", "end.csv")) == ""


def test_no_rows_differ_from_no_bytes(tmp_path):
    write_contract(tmp_path, ID)
    save(tmp_path, {"a.csv": "id\n", "a.json": "[]", "b.csv": "\ufeff\r\n", "in/1.csv": "id\n1\n", "in/2.csv": ""})
    found = [counts(run_test(tmp_path, "--data", one)) for one in ("a.csv", "a.json", "in", "b.csv")]
    assert found == [{}, {}, {}, {"columns": None}]


def workbook(path, **sheets):
    """A pair is a value and its number format."""
    book = pytest.importorskip("openpyxl", reason="openpyxl is not installed").Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for line, row in enumerate(rows, 1):
            for column, one in enumerate(row, 1):
                value, format = one if isinstance(one, tuple) else (one, "General")
                sheet.cell(line, column, value).number_format = format
    book.save(path)


def test_every_sheet_is_tested_or_named(tmp_path):
    write_contract(tmp_path, ID, field("a", "number"), field("b", "string"))
    head = ["id", "a", "b"]
    sheets = {"Jan": [head, [1, "#DIV/0!", "x"]], "Feb": [["Title"], head[::-1], ["#N/A", "high", 2]]}
    workbook(tmp_path / "a.xlsx", **sheets, Mar=[head[:2], [3, "=1+1"]], Help=[["Read me"]])
    result = run_test(tmp_path, "--data", "a.xlsx")
    assert (counts(result), places(result)) == ({"a type": 2, "b type": 1}, ["a.xlsx[Jan]:2", "a.xlsx[Feb]:3"])
    assert ("a.xlsx[Mar] is not tested" in reasons(result), "1 formula" in reasons(result)) == (True, True)
    assert "a.xlsx[Help] is skipped, as another table" in result["notes"]


def test_a_number_is_the_text_that_excel_shows(tmp_path):
    zips, codes = field("zip", "string", {"pattern": r"^\d{5}$"}), field("ssn", "string", values=["001-02-0003"])
    write_contract(tmp_path, zips, codes, field("n", "integer", values=[7]), field("at", "timestamp"))
    shown = [(2134, "00000"), (1020003, r"000\-00\-0000"), (7, "000"), (datetime(2030, 1, 1), "yyyy-mm-dd h:mm")]
    workbook(tmp_path / "a.xlsx", orders=[["zip", "ssn", "n", "at"], shown, [2134]])
    result = run_test(tmp_path, "--data", "a.xlsx")
    assert (counts(result), places(result)) == ({"zip pattern": 1}, ["a.xlsx[orders]:3"])


def test_columns_that_differ_only_by_case(tmp_path, monkeypatch):
    arrow = pytest.importorskip("pyarrow", reason="pyarrow is not installed")
    from pyarrow import parquet

    monkeypatch.chdir(tmp_path)
    contract, twins = write_contract(tmp_path, ID), arrow.table({"ID": [1], "id": [None]})
    parquet.write_table(twins, "top.parquet")
    parquet.write_table(arrow.table({"s": [{"a": 1, "A": 2}], "id": [1]}), "inner.parquet")
    parquet.write_table(arrow.table({"s": [{"ID": 1}], "id": [1]}), "apart.parquet")
    assert "2 columns are called `id`" in refusal(tmp_path, "--data", "top.parquet")
    assert "2 columns are called `a`" in refusal(tmp_path, "--data", "inner.parquet")
    assert counts(run_test(tmp_path, "--data", "apart.parquet")) == {}
    for frame in (twins, twins.to_pandas()):
        with pytest.raises(DownwindError, match="2 columns"):
            library.test(contract, frame)
    write_contract(tmp_path, ID, field("ID", "integer", required=True))
    assert counts(run_test(tmp_path, "--data", "apart.parquet")) == {"ID required": 1}


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.avro"])
def test_a_long_decimal_keeps_every_digit(tmp_path, name):
    fastavro = pytest.importorskip("fastavro", reason="fastavro is not installed")
    rates = ["1.000000000000000001", "1.000000000000000002", "1.0", "1.000000000000000000", "0.1000000000000000001"]
    write_contract(tmp_path, field("rate", "number", {"maximum": 1}, physicalType="decimal(38, 18)", unique=True))
    save(tmp_path, {"a.csv": "\n".join(["rate", *rates]), "a.jsonl": "\n".join(f'{{"rate": {x}}}' for x in rates)})
    kind = {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 19}
    with open(tmp_path / "a.avro", "wb") as file:
        schema = {"type": "record", "name": "R", "fields": [{"name": "rate", "type": kind}]}
        fastavro.writer(file, schema, [{"rate": Decimal(one)} for one in rates])
    assert counts(run_test(tmp_path, "--data", name)) == {"rate unique": 1, "rate maximum": 2, "rate precision": 1}


@pytest.mark.parametrize(
    ("engine", "physical", "good", "bad"),
    [
        ("sqlserver", "tinyint", 255, -1),
        ("mysql", "tinyint", -128, 128),
        ("mysql", "mediumint unsigned", 2**24 - 1, 2**24),
        ("postgres", "integer", 2**31 - 1, 2**31),
        ("postgres", "int8", 2**63 - 1, 2**63),
        ("clickhouse", "Int8", 127, 128),
        ("bigquery", "smallint", 2**63 - 1, 2**63),
        ("snowflake", "tinyint", 10**37, 10**39),
        ("local", "number(38, 0)", 10**37, 10**39),
    ],
)
def test_an_integer_has_the_range_of_its_engine(tmp_path, engine, physical, good, bad):
    write_contract(tmp_path, field("n", "integer", physicalType=physical), servers=[{"server": "a", "type": engine}])
    save(tmp_path, {"a.csv": f"n\n{good}\n{bad}\n"})
    result = run_test(tmp_path, "--data", "a.csv")
    assert (counts(result), places(result)) == ({"n type": 1}, ["a.csv:3"])


@pytest.mark.parametrize(
    ("name", "source", "args", "rows"),
    [
        ("t.sql", "create table orders (n tinyint);", ["--dialect", "tsql"], '{"n": 200}'),
        ("t.avsc", '{"type": "record", "name": "orders", "fields": [{"name": "n", "type": '
         '{"type": "array", "items": ["null", "int"]}}]}', [], '{"n": [1, null]}'),
    ],
)  # fmt: skip
def test_what_is_imported_allows_what_its_source_does(tmp_path, name, source, args, rows):
    save(tmp_path, {name: source, "a.jsonl": rows})
    assert downwind("import", name, "-o", "shop.odcs.yaml", "-C", tmp_path, *args).code == 0
    assert counts(run_test(tmp_path, "--data", "a.jsonl")) == {}


@pytest.mark.parametrize(
    ("written", "format"),
    [
        ("2030-01-05 02:00:00.000 -0800", None),
        ("2030-01-05 02:00:00.000 -0800", "yyyy-MM-dd HH:mm:ss.SSS Z"),
        ("2030-01-05 10:00:00.000 Z", None),
        ("2030-01-05 11:00:00.0000000 +01:00", None),
        ("Jan  5 2030 10:00AM", "MMM d yyyy h:mma"),
    ],
)
def test_times_as_warehouses_print_them(tmp_path, written, format):
    moment = datetime(2030, 1, 5, 10, tzinfo=UTC).isoformat()
    options = {"minimum": moment, "maximum": moment} | ({"format": format} if format else {})
    write_contract(tmp_path, field("at", "timestamp", options))
    save(tmp_path, {"a.csv": f"at\n{written}\n{written.replace('2030', '2031')}\n"})
    assert counts(run_test(tmp_path, "--data", "a.csv")) == {"at maximum": 1}
