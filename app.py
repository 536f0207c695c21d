"""`python app.py` serves the app; `app:server` is there for any WSGI server."""

import os
import sys

if __name__ == "__main__":
    from explorer.cli import main

    sys.argv.insert(1, "serve")
    main()
else:
    from explorer.study.workspace import Workspace
    from explorer.web.app import create_app
    from explorer.web.guard import Guard

    guard = Guard.for_address()
    app = create_app(Workspace.at(), guard)
    server = app.server
    if not os.environ.get("INJECTOR_EXPLORER_TOKEN"):
        print(f"Where the access token is asked for, add ?token={guard.token}", file=sys.stderr)
