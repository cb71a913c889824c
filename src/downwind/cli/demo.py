"""`demo`."""

import click

from downwind.cli.common import common_options, show, style


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False)
@common_options()
@click.pass_context
def demo_command(context: click.Context, folder: str | None, directory: str, output: str) -> None:
    """Create a small example shop, make a breaking change to it, and then make the same change safely.

    The shop is a git repository in DIR, which must be new or empty, or else in a temporary folder.
    """
    import sys
    from contextlib import nullcontext, redirect_stdout
    from datetime import timedelta

    from downwind.demo.story import CLOSING, OPENING, SCENES, build, rewind
    from downwind.repo import clock

    look, start, top = style(), clock.now(), context.find_root().command
    root = build(directory, folder)

    def say(text: str, *names: str) -> None:
        if output == "json":
            click.echo(look(text, *names), err=True, color=look.colour)
        else:
            show(look(text, *names))

    say(OPENING.format(root=root))
    for scene in SCENES:
        scene.act(root)
        for line in ("", *scene.narration):
            say(line)
        # As JSON, the result is the first check, and the rest is narration.
        is_result = scene is SCENES[0] or output == "text"
        for command in scene.commands:
            say("")
            say(f"$ downwind {' '.join(command)}", "bold")
            with (
                clock.fixed(start + timedelta(days=scene.day)),
                nullcontext() if is_result else redirect_stdout(sys.stderr),
            ):
                top.main(
                    [*command, "-C", str(root), "--format", output if is_result else "text"], standalone_mode=False
                )
    rewind(root)
    for line in ("", *CLOSING):
        say(line.format(root=root))
