"""`lsp` and `mcp`."""

import click

from downwind.cli.common import directory_option
from downwind.model.errors import DownwindError


@click.command("lsp")
@click.option("--base", metavar="REF", help="Compare with REF, as `check` does.")
@click.option("--stdio", is_flag=True, expose_value=False, help="Changes nothing. Some editors always pass it.")
@directory_option
@click.pass_context
def lsp_command(context: click.Context, base: str | None, directory: str) -> None:
    """Run the language server on standard input and output, for the folders that the editor has open."""
    try:
        from downwind.editor.lsp.server import serve
    except ModuleNotFoundError:
        raise DownwindError("The language server needs an extra: pip install 'downwind[lsp]'.") from None
    is_given = context.get_parameter_source("directory") != click.core.ParameterSource.DEFAULT
    serve(directory if is_given else None, base)


@click.command("mcp")
@directory_option
def mcp_command(directory: str) -> None:
    """Run the MCP server on standard input and output, with read-only tools for a coding agent."""
    try:
        from downwind.editor.mcp.server import serve
    except ModuleNotFoundError:
        raise DownwindError("The MCP server needs an extra: pip install 'downwind[mcp]'.") from None
    serve(directory)
