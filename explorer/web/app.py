"""The app factory."""

import logging
import time

import psutil
import torch
from dash import Dash, set_props
from flask import request

from explorer.errors import explained
from explorer.study.workspace import SHIPPED, Workspace
from explorer.web import shell
from explorer.web.guard import Guard
from explorer.web.routes import routes
from explorer.web.view import Library


def create_app(workspace: Workspace, guard: Guard) -> Dash:
    # Requests are small and run side by side; threads inside one would fight the browser.
    torch.set_num_threads(1)
    app = Dash(
        __name__,
        title="Injector Explorer",
        update_title=None,
        url_base_pathname=guard.prefix,
        assets_folder=str(SHIPPED / "assets"),
        suppress_callback_exceptions=True,
        on_error=_tell_user,
        shared_storage=None,
        enable_mcp=False,
    )
    library = Library(workspace)
    app.layout = shell.layout()
    shell.callbacks(app, library)
    app.server.register_blueprint(routes(library), url_prefix=guard.prefix)
    guard.protect(app.server)
    app.server.teardown_request(_give_memory_back)
    return app


def _give_memory_back(_: BaseException | None) -> None:
    """Or each thread keeps what its largest request needed, such as a leaderboard's 200 MB."""
    if not request.path.endswith(("/frame", "/status")):
        psutil.heap_trim()


def _tell_user(error: Exception) -> None:
    if not (message := explained(error)):
        logging.getLogger(__name__).error("A callback failed", exc_info=error)
        message = f"Something went wrong, and the server's log has the details: {error!r}"
    set_props("refusal", {"data": {"message": message, "at": time.time()}})
