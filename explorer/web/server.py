"""The app on a production server."""

import gc
import logging
import socket
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import waitress

from explorer.errors import ExplorerError
from explorer.study.workspace import Workspace
from explorer.web.app import create_app
from explorer.web.guard import Guard

_MOST_BYTES = 8 * 2**20  # in one request


def run(root: Path | None, host: str, port: int, prefix: str | None, browse: bool) -> None:
    workspace, guard = Workspace.at(root), Guard.for_address(host, prefix)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ExplorerError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port or --host."
        ) from None
    server = waitress.create_server(
        create_app(workspace, guard).server,
        sockets=[listener],
        threads=16,
        max_request_body_size=_MOST_BYTES,
        inbuf_overflow=_MOST_BYTES,  # these two keep bodies out of temporary files
        outbuf_overflow=2**30,
        clear_untrusted_proxy_headers=False,  # the guard looks for them
    )
    with suppress(OSError):  # on a full disk the app must still start
        (scratch := workspace.root / "scratch").mkdir(parents=True, exist_ok=True)
        tempfile.tempdir = str(scratch)  # where Chromium gets the figures and reports to draw
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    name = (
        socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    )
    url = f"http://{name}:{listener.getsockname()[1]}{guard.prefix}"
    url += "" if guard.trusts_this_machine else f"?token={guard.token}"
    print(f"Injector Explorer is at {url}\nWorkspace: {workspace.root}", flush=True)
    if guard.trusts_this_machine:
        print(f"Under any other host name, add ?token={guard.token}", flush=True)
    if browse:
        # A terminal browser would not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    gc.freeze()  # or the collector stalls a drag now and then, to walk all of torch's objects
    with suppress(KeyboardInterrupt):
        server.run()
