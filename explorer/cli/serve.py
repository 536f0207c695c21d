"""`serve`."""

from typing import Annotated

import typer

from explorer.cli.options import WorkspaceOption


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8050,
    host: Annotated[
        str, typer.Option(help="Any address but this machine's own needs the access token.")
    ] = "127.0.0.1",
    prefix: Annotated[
        str | None, typer.Option(help="The path at which a reverse proxy offers the app.")
    ] = None,
    browse: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Serve the app."""
    from explorer.web.server import run

    run(workspace, host, port, prefix, browse)
