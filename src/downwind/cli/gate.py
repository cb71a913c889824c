"""`check` and `explain`."""

import click

from downwind.cli.common import all_option, common_options, opened, show, style
from downwind.cli.output import REPORT_FORMATS, show_report
from downwind.cli.storage import store_option


@click.command("check")
@click.option("--base", metavar="REF", help="Compare with REF, not with the merge base of the target branch.")
@click.option("--strict", is_flag=True, help="Also fail on unclear uses of a removed name, and on blind spots.")
@click.option("--warn-only", is_flag=True, help="Report everything, but exit 0.")
@store_option
@all_option
@common_options(*REPORT_FORMATS)
def check_command(
    base: str | None, strict: bool, warn_only: bool, store: str | None, everything: bool, directory: str, output: str
) -> int:
    """Fail if the working tree breaks a reader."""
    from downwind.gate.check import check

    with opened(directory, store) as workspace:
        if output in ("github", "sarif"):
            from downwind.fix.command import check_and_suggest

            report, edits = check_and_suggest(workspace, base, strict=strict, warn_only=warn_only)
        else:
            report, edits = check(workspace, base, strict=strict, warn_only=warn_only), {}
    return show_report(report, output, everything, workspace, edits)


@click.command("explain")
@click.argument("rule", required=False)
@common_options()
def explain_command(rule: str | None, directory: str, output: str) -> None:
    """Explain a rule, or list all rules."""
    from downwind.gate.rules import all_rules, rule_named
    from downwind.report import data

    chosen = list(all_rules().values()) if rule is None else [rule_named(rule)]
    if output == "json":
        pages = [{"rule": one.id, "summary": one.summary, "page": one.page} for one in chosen]
        show(data.dump({"format": data.FORMAT, "rules": pages}))
    elif rule:
        show(f"{style()(rule, 'bold')}\n\n{chosen[0].page}")
    else:
        show("\n".join(style().table([(one.id, one.summary) for one in chosen], ("bold", ""), 0)))
