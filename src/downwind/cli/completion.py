"""Values for the shell to offer. click completes commands, flags and choices by itself."""

import click

_FILES = ("contract", "data", "destination", "file", "files", "new", "old", "store")
_FOLDERS = ("directory", "folder", "into")


def offer_values(command: click.Command) -> None:
    """Only for a run that completes a command line, and does not carry it out."""
    for parameter in command.params:
        if parameter.name in (*_FILES, *_FOLDERS):
            parameter.type = click.Path(file_okay=parameter.name in _FILES)
        elif parameter.name == "rule":
            from downwind.gate.rules import all_rules

            parameter.type = click.Choice(list(all_rules()))
    for inner in getattr(command, "commands", {}).values():
        offer_values(inner)
