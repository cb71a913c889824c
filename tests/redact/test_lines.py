"""What is left of a cited line, outside its repository and inside it."""

import pytest
import yaml
from downwind.redact.addresses import as_name
from downwind.redact.contracts import shared_contract
from downwind.redact.lines import Cited, lone_line
from downwind.redact.words import Words, words_in

WORDS = Words(lambda: words_in(["shop:public.orders", "total", "user_id", "email", "status"]))


def abroad(path, text):
    """The line that names `total`."""
    number = next(n for n, line in enumerate(text.split("\n"), 1) if "total" in line.lower())
    return Cited(path, text).abroad(number, WORDS)


@pytest.mark.parametrize(
    ("path", "text", "shown"),
    [
        ("a.py", 'x = pd.read_sql("select total from orders", "postgresql://etl:p@ss/w@db/live")', 'x = pd.read_sql("select total from orders", "***")'),
        ("a.py", 'q = """\nselect total from orders where status = \'vip\'""", "pw"', 'select total from orders where status = \'***\'""", "***"'),
        ("a.py", 'é = f"{row[\'total\'] * 1.19:.2f} pour Zoë"  # ask ann', 'é = f"{row[\'total\'] * ******}***"  ***'.replace("******", "***")),
        ("a.py", 'run("select o.total\\n from orders o where o.user_id = %s", 42)', 'run("select o.total\\n from orders o where o.user_id = %s", ***)'),
        ("a.py", 'oops = "\nsend(row["total"], "key")key(', None),
        ("a.ts", "const n = /s3cr'et/.test(e.total) ? `a ${e['userId']} b` : 7;", "const n = ***.test(e.total) ? `***${e['userId']}***` : ***;"),
        ("a.tsx", "const a = <b title='Ann'>Dear Bob {o.total}</b>;", "const a = <b title='***'>***{o.total}</b>;"),
        ("a.go", 'package a\ntype T struct {\nTotal int `json:"total,omitempty" default:"9x"`\n}', 'Total int `json:"total,omitempty" default:"***"`'),
        ("A.java", 'class A { int f() { return r.getInt("total") + \'x\' + 0x1F; } }', 'class A { int f() { return r.getInt("total") + *** + ***; } }'),
        ("a.sql", "select cast(total as numeric(12, 2)) / 100 as net, 'a''b' from base -- for Ann", "select cast(total as numeric(12, 2)) / *** as net, '***''***' from base ***"),
        ("a.sql", "select total from orders where a = 'C:\\' and b = 'hunter'", None),
        ("a.sql", "select total from orders where a = 'it\\'s hunter' # hunter", None),
        ("a.sql", "select $x$ one\nhunter $x$, total, q'[it's hunter]'", None),
        ("a.sql", "/* a /* b */\n hunter */ select total", None),
        ("a.html", '<td class="big">Dear Ann, {{ order.total|add:25 }}</td>', '<td class="***">***, {{ order.total|add:*** }}</td>'),
        ("a.xml", '<result column="total" default="hunter">hunter</result>', '<result column="total" default="***">***</result>'),
        ("a.yml", "- {column: total, note: hunter two, to: ann@orders.example}", "- {column: total, note: ***, to: ***}"),
        ("a.rb", "charge(order.total, 'hunter', %q(hunter), :hunter) # hunter", None),
        ("a.php", "echo $order->total . \"hunter\";", "*** $order->total . \"***\";"),
        ("Makefile", "\tpsql -c 'select total from orders' -W hunter", "*** 'select total from orders' ***"),
    ],
)  # fmt: skip
def test_a_line_that_leaves(path, text, shown):
    line = abroad(path, text)
    assert "total" in line.lower() and "hunter" not in line
    assert line == (shown or line)


def test_a_lone_line_may_begin_inside_a_string():
    line = lone_line("a.py", 'total from orders""", "postgresql://etl:hunter@db", hashlib.md5(email))', WORDS)
    assert line == 'total from orders""", "***", ***(email))'
    assert (
        lone_line("a.py", 'x = pd.read_sql("select total", "hunter")', WORDS)
        == 'x = pd.read_sql("select total", "***")'
    )


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'read_sql("select total from orders", "postgresql://etl:hunter@db/shop")'),
        ("a.py", 'psycopg.connect("host=db password=hunter").execute("select total from orders")'),
        ("a.py", 'post(url, json=row["total"], auth=("ann", "hunter"))'),
        ("a.py", 'post(row["total"], headers={"X-Api-Key": "hunter"})'),
        ("a.py", 'Client("hunter4f9Zq81LmPx07Ab").send(row["total"])'),
        ("a.py", 'read_csv("https://files.example/total.csv?sig=hunter")'),
        ("a.go", 'sql.Open("mysql", "etl:hunter@tcp(db)/shop")'),
        ("A.java", 'DriverManager.getConnection(url, "etl", "hunter").prepareStatement("select total from orders");'),
        ("a.sql", "create user etl identified by 'hunter';"),
        ("a.sql", "select pgp_sym_decrypt(total, 'hunter') from orders"),
        ("a.sql", "select total from orders where user_id in (\n'ann',\n'hunter'"),
        ("a.sql", "select total from orders where Email = 'hunter'"),
        ("a.yml", "sasl_password: hunter"),
        ("a.xml", "<password>hunter</password>"),
        ("a.properties", "db.pwd=hunter"),
        ("a.odcs.yaml", "- {name: email, examples: [hunter]}"),
    ],
)
def test_a_line_at_home_hides_credentials_and_what_stands_beside_a_classified_field(path, text):
    line = Cited(path, text).at_home(text.count("\n") + 1, WORDS, lambda: {"email", "userid"})
    assert "***" in line and "hunter" not in line


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.sql", "select total / 100 from orders where status = 'paid' -- net"),
        ("a.sql", "email varchar(120) not null,"),
        ("a.py", 'producer.send("orders.placed", {"total": total * 100, "kind": "web"})'),
        ("a.odcs.yaml", "- {name: email, logicalType: strng, logicalTypeOptions: {maxLength: 20}}"),
    ],
)
def test_other_lines_at_home_stay_whole(path, line):
    assert Cited(path, line).at_home(1, WORDS, lambda: {"email"}) == line


def test_a_long_line_is_cut_after_it_is_redacted():
    line = f'f("{"a" * 190}", row["total"], "postgresql://etl:hunter{"x" * 3000}@db")'
    assert Cited("a.py", line).abroad(1, WORDS) == 'f("***", row["total"], "***...'
    assert "hunter" not in Cited("a.py", line.replace("a" * 190, "a")).at_home(1, WORDS)


def test_a_blind_spot_quotes_code_and_no_literal():
    cited = Cited("a.py", 'def send(p):\n    run("select hunter from")')
    assert (
        cited.reason(2, 'near `hunter`. Settle it: call = "a.send"', WORDS) == 'near `***`. Settle it: call = "a.send"'
    )


def test_a_files_name_has_no_credentials():
    assert as_name("https://ann:p/w@files.example/a.csv?sv=1&sig=x") == "https://files.example/a.csv"
    assert as_name("https://token@files.example/a@2.csv") == "https://files.example/a@2.csv"
    for plain in ("abfss://raw@account.dfs.example/a", "s3://bucket/day=?/a@2.csv", "exports/a?.csv"):
        assert as_name(plain) == plain


CONTRACT = """\
# Zoë knows the hunter
id: "orders # 1"
servers:
  - {server: a, type: s3, location: "s3://etl:hunter@bucket/orders", password: &p hunter}
  - server: b
    customProperties:
      - property: apiKey
        value: |
          hunter
          hunter
      - {property: again, value: *p}
schema:
  - name: orders
    properties:
      - {name: status, examples: [paid], enum: [{value: paid}]}  # hunter
      - {name: token, logicalType: string}
      - name: buyer
        classification: pii
        properties: [{name: email, examples: [hunter@example.com]}]
"""


def test_a_contract_stays_readable_however_it_is_written():
    text = "%YAML 1.2\n---\nid: &a x\nname: &a y\ntags: [*a]\ndescription: |\n  # no comment\n---\n"
    assert shared_contract(text) == text
    assert shared_contract("[" * 100_000) == ""


def test_a_contract_keeps_its_promises_and_its_lines():
    shared = shared_contract(CONTRACT)
    assert "hunter" not in shared
    assert shared.split("\n")[11:14] == CONTRACT.split("\n")[11:14]
    document = yaml.safe_load(shared)
    assert document["id"] == "orders # 1"
    assert document["schema"][0]["properties"][:2] == yaml.safe_load(CONTRACT)["schema"][0]["properties"][:2]
