"""`demo`."""

import click

from downwind.cli.common import common_options, opened, style
from downwind.cli.output import show_report


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False)
@common_options()
def demo_command(folder: str | None, directory: str, output: str) -> None:
    """Build a small shop, break it, and run the real check on it.

    The shop is a git repository in DIR, which must be new or empty, or else in a temporary folder.
    """
    from downwind.demo import story
    from downwind.gate.check import check

    look = style()
    root = story.build(directory, folder)

    def say(text: str, *names: str) -> None:
        click.echo(look(text, *names), err=output == "json", color=look.colour)

    say(story.OPENING.format(root=root))
    for scene in story.SCENES:
        scene.act(root)
        for line in ("", *scene.narration, ""):
            say(line)
        say("$ downwind check", "bold")
        with opened(str(root)) as workspace:
            report = check(workspace, "main")
        if output == "text" or scene is story.SCENES[0]:
            show_report(report, output)
    for line in ("", *story.CLOSING):
        say(line.format(root=root))
