"""`downwind lsp`, driven by pytest-lsp. One server serves all, and each test leaves the shop as it found it."""

import asyncio
import os
import signal

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from editing import CONTRACT, DEMO, EVENTS, NIGHTLY, PATIENCE, STAGING, editing, shop, worker_of
from support import Repo

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.slow]
RAW = "loader/migrations/V1__raw.sql"
MODELS, VIEWS = "billing/billing/models.py", "billing/billing/views.py"
BILLING = {
    "billing/pyproject.toml": '[project]\nname = "billing"\n',
    MODELS: """
        from django.db import models

        class Invoice(models.Model):
            due_on = models.DateField()

        class Reminder(models.Model):
            due_on = models.DateField()
        """,
    VIEWS: """
        from billing.models import Invoice, Reminder

        def late(invoice: Invoice):
            return "\U0001f4b8\f", invoice.due_on

        def next_one(reminder: Reminder):
            return reminder.due_on
        """,
}


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("lsp") / "shop").commit(BILLING | {".gitignore": "target/\n"})


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running(repo):
    async with editing(repo.root) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(running, repo):
    first = repo.git("rev-parse", "HEAD")
    yield running
    for path in list(running.texts):
        running.close(path)
    repo.git("checkout", "-qfB", "main", first)
    repo.git("clean", "-qfd")
    await running.settled()
    assert running.codes() == []


async def hover(editor, path, mark):
    found = await editor.client.text_document_hover_async(types.HoverParams(**editor.cursor(path, mark)))
    return found and found.contents.value


async def definition(editor, path, mark):
    found = await editor.client.text_document_definition_async(types.DefinitionParams(**editor.cursor(path, mark)))
    return [editor.place(one.uri, one.range) for one in found or ()]


async def references(editor, path, mark):
    params = types.ReferenceParams(types.ReferenceContext(False), **editor.cursor(path, mark))
    return [editor.place(one.uri, one.range) for one in await editor.client.text_document_references_async(params)]


async def rename(editor, path, mark, new):
    return await editor.client.text_document_rename_async(types.RenameParams(**editor.cursor(path, mark), new_name=new))


async def test_an_unsaved_break_is_shown_on_its_line_with_its_readers_until_it_is_undone(editor, repo):
    (one,) = await editor.type(EVENTS, '"user_id"', '"account_id"')
    assert (one.code, one.severity, one.range.start.line) == ("field-removed", types.DiagnosticSeverity.Error, 8)
    readers = {editor.place(each.location.uri, each.location.range): each for each in one.related_information}
    assert list(readers) == [f"{NIGHTLY}:4", f"{STAGING}:3"]
    assert "@shop/finance" in readers[f"{NIGHTLY}:4"].message
    assert repo.git("status", "--porcelain") == ""
    assert await editor.type(EVENTS, '"account_id"', '"user_id"') == []


async def test_each_quick_fix_mends_the_finding(editor):
    (one,) = await editor.type(EVENTS, '"user_id"', '"account_id"')
    params = types.CodeActionParams(editor.document(EVENTS), one.range, types.CodeActionContext([one]))
    move, shim = await editor.client.text_document_code_action_async(params)
    broken = editor.text(EVENTS)
    await editor.apply((await editor.client.code_action_resolve_async(shim)).edit)
    assert editor.codes() == [] and '"user_id"' in editor.text(EVENTS) and '"account_id"' in editor.text(EVENTS)
    await editor.write(EVENTS, broken)
    await editor.apply(move.edit)
    assert "'account_id'" in editor.text(NIGHTLY)
    assert not any(code.startswith("field-removed") for code in editor.codes())


async def test_hover_tells_what_a_contract_says_of_a_field_however_far_it_has_come(editor):
    text = (DEMO / "checkout_completed.yaml").read_text()
    notice = "paid. <b>[x](y)\n        deprecated: true\n        customProperties: [{property: removeAfter, value: 2099-01-01}]"
    await editor.write(CONTRACT, text.replace("that paid.", f"that {notice}"))
    for path, mark in ((EVENTS, '"user|_id"'), (STAGING, "'user|_id'"), (CONTRACT, "name: user|_id")):
        said = await hover(editor, path, mark)
        for part in (
            "`integer`",
            r"that paid. &lt;b&gt;\[x\](y)",
            "Class: `pseudonymous-id`",
            "2099-01-01",
            "dashboard",
        ):
            assert part in said, said
    assert "@shop/checkout" in await hover(editor, EVENTS, '"user|_id"')
    assert await hover(editor, EVENTS, "de|f checkout") is None


async def test_hover_on_a_dbt_column_has_its_description(editor):
    docs = (
        "models:\n  - name: stg_checkouts\n    columns:\n      - {name: user_id, description: \"Who {{ doc('b') }}\"}\n"
    )
    await editor.write("warehouse/models/docs.md", "{% docs b %}\nbought.\n{% enddocs %}\n")
    await editor.write("warehouse/models/staging/docs.yml", docs)
    said = await hover(editor, STAGING, "as user|_id")
    assert said.startswith("**`stg_checkouts.user_id`** `bigint`\n\nWho bought.") and "@shop/analytics" in said


async def test_a_lens_counts_lines_and_teams(editor):
    found = await editor.client.text_document_code_lens_async(types.CodeLensParams(editor.document(EVENTS)))
    titles = {one.range.start.line + 1: one.command.title for one in found}
    assert (titles[9], titles[11]) == ("read by 2 lines, 2 teams", "read by 1 line, 1 team")


async def test_definition_and_references_cross_languages(editor):
    assert await definition(editor, STAGING, "'user|_id'") == [f"{EVENTS}:9"]
    assert await definition(editor, NIGHTLY, "raw.pay|outs") == [f"{RAW}:6"]
    assert await definition(editor, "mailer/main.go", "cart.Em|ail") == ["storefront/src/carts.ts:6"]
    assert await references(editor, EVENTS, '"user|_id"') == [f"{NIGHTLY}:4", f"{STAGING}:3"]


async def test_an_attribute_is_told_from_its_namesake(editor):
    assert await definition(editor, VIEWS, "invoice.due_on|") == [f"{MODELS}:4"]
    assert await definition(editor, VIEWS, "reminder.|due_on") == [f"{MODELS}:7"]
    assert await references(editor, MODELS, "due|_on") == [f"{VIEWS}:4"]


async def test_references_reach_another_repository(editor, repo):
    Repo(repo.root.parent / "reports").commit({"paid.sql": "select\n  paid_on\nfrom raw.payouts"})
    repo.commit({"downwind.toml": '[[repos]]\nname = "reports"\npath = "../reports"\n'})
    assert "reports/paid.sql:2" in await references(editor, RAW, "paid|_on")
    (one,) = await editor.type(RAW, "paid_on", "paid_at")
    assert "reports/paid.sql:2" in [editor.place(r.location.uri, r.location.range) for r in one.related_information]


async def test_rename_edits_unsaved_text_by_the_editors_columns(editor):
    await editor.type(VIEWS, "def late", "# A line that is not saved.\ndef late")
    await editor.apply(await rename(editor, MODELS, "due|_on", "pay_by"))
    assert '"\U0001f4b8\f", invoice.pay_by\n' in editor.text(VIEWS) and "reminder.due_on" in editor.text(VIEWS)
    assert editor.codes() == []


async def test_a_rename_writes_the_migration(editor):
    await editor.apply(await rename(editor, NIGHTLY, "payouts.paid|_on", "paid_day"))
    (migration,) = (text for path, text in editor.texts.items() if path.startswith("loader/migrations/V3"))
    assert "paid_day" in migration and editor.codes() == [] and "step 1 of 3" in editor.client.messages[-1].message


async def test_a_migration_that_is_edited_in_place_has_the_finding_and_not_its_model(editor, repo):
    repo.commit(
        {"billing/migrations/V1__a.sql": "create table billing_invoice (\n  id int,\n  due_on date not null\n);"}
    )
    await editor.type("billing/migrations/V1__a.sql", "due_on", "due")
    assert "field-removed billing/migrations/V1__a.sql:3" in editor.codes()


async def test_a_rename_that_cannot_be_made_says_why(editor):
    with pytest.raises(JsonRpcException, match="has a field `paid_on` already"):
        await rename(editor, RAW, "account|_id", "paid_on")


async def test_half_typed_code_gets_one_note(editor):
    for path, old, new in (
        ("mailer/main.go", "struct {", "struct"),
        (EVENTS, '"user_id"', '"user_id'),
        (STAGING, "}}", "}"),
    ):
        (one,) = await editor.type(path, old, new)
        assert (one.code, one.severity) == ("blind-spot", types.DiagnosticSeverity.Information)
    assert len(editor.codes()) == 3


async def test_a_half_typed_class_has_lost_no_table(editor):
    (one,) = await editor.type(MODELS, "class Invoice(models.Model):", "class Invoice(mod")
    assert one.code == "blind-spot"


async def test_a_flood_in_a_file_that_does_not_parse_waits_until_it_is_saved(editor):
    text = editor.text(EVENTS).replace('        "', '        "x_') + "def half("
    (one,) = await editor.write(EVENTS, text)
    assert "5 findings will be shown" in one.message
    editor.save(EVENTS)
    await editor.until(lambda: len(editor.shown(EVENTS)) == 6)


async def test_a_branch_switch_is_picked_up_untold_under_an_open_file(editor, repo):
    repo.git("checkout", "-qb", "rename")
    repo.edit(EVENTS, '"user_id"', '"account_id"').commit()
    assert len(await editor.type(EVENTS)) == 1
    repo.git("checkout", "-q", "main")
    await editor.until(lambda: editor.codes() == [])


async def test_a_deleted_file_is_shown_on_its_reader(editor, repo):
    await editor.type(STAGING)
    repo.write({STAGING: None})
    editor.changed_on_disk(STAGING)
    await editor.until(lambda: any(code.startswith("asset-removed warehouse/models/marts/") for code in editor.codes()))


async def test_the_config_is_picked_up_and_a_broken_one_is_no_pass(editor, repo):
    repo.commit({"downwind.toml": '[levels]\nfield-removed = "warning"\n'})
    (one,) = await editor.type(EVENTS, '"user_id"', '"account_id"')
    assert one.severity == types.DiagnosticSeverity.Warning
    (one,) = await editor.type("downwind.toml", "[levels]", "[levels")
    assert one.code == "could-not-check" and "downwind.toml" in one.message
    assert await hover(editor, STAGING, "'user|_id'") is None


async def test_another_repository_is_fetched_once_and_only_as_the_saved_config_says(editor, repo):
    other = Repo(repo.root.parent / "fetched").commit({"paid.sql": "select paid_on from raw.payouts"})
    assert await editor.write("downwind.toml", f'[[repos]]\nname = "fetched"\ngit = "{other.root}"\n') == []
    assert not list(repo.root.glob(".downwind/repos/*"))
    editor.save("downwind.toml")
    await editor.settled()
    (stamp,) = repo.root.glob(".downwind/repos/*/fetched-at")
    first = stamp.stat().st_mtime_ns
    (one,) = await editor.type(RAW, "paid_on", "paid_at")
    assert any("fetched/paid.sql:1" in each.message for each in one.related_information)
    assert stamp.stat().st_mtime_ns == first


async def test_files_that_a_check_would_not_read_are_left_alone(editor):
    editor.send("target/old.sql", "select gone from raw.payouts")
    editor.send("../outside.sql", "select gone from raw.payouts")
    (one,) = await editor.write("finance/new.sql", "select gone from raw.payouts")
    await editor.settled()
    assert editor.codes() == [f"{one.code} finance/new.sql:1"]


async def test_fast_typing_and_a_cancelled_request_leave_the_last_answer(editor):
    await editor.settled()
    text, protocol, worker = editor.text(EVENTS), editor.client.protocol, worker_of(editor)
    os.kill(worker, signal.SIGSTOP)
    for length in range(1, 11):
        editor.send(EVENTS, text.replace("user_id", "account_id"[:length]))
    params = types.HoverParams(**editor.cursor(STAGING, "'user|_id'"))
    asked = asyncio.wrap_future(protocol.send_request(types.TEXT_DOCUMENT_HOVER, params, msg_id="late"))
    editor.client.cancel_request(types.CancelParams("late"))
    try:
        with pytest.raises(JsonRpcException) as error:
            await asyncio.wait_for(asked, PATIENCE)
    finally:
        os.kill(worker, signal.SIGCONT)
    assert error.value.code == types.LSPErrorCodes.RequestCancelled
    await editor.settled()
    assert ["`account_id`" in one.message for one in editor.shown(EVENTS)] == [True]


async def test_the_server_outlives_its_worker(editor):
    await editor.settled()
    os.kill(worker_of(editor), signal.SIGKILL)
    await asyncio.sleep(0.2)
    assert [one.code for one in await editor.type(EVENTS, '"user_id"', '"account_id"')] == ["field-removed"]
