"""The `injector-explorer` command. Each command imports what it needs, so help comes at once."""

import sys

import typer

from explorer.cli.predict import predict
from explorer.cli.review import report, suggest
from explorer.cli.serve import serve
from explorer.cli.simulate import simulate
from explorer.cli.studies import export, import_cases, inspect
from explorer.cli.training import evaluate, train, tune
from explorer.errors import ExplorerError, explained

app = typer.Typer(
    help="CFD surrogates that answer at once and say how far to trust them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (serve, predict, train, tune, evaluate, simulate, suggest, report, inspect, export):
    app.command()(command)
app.command("import")(import_cases)


def main() -> None:
    try:
        app(prog_name="injector-explorer")
    except (ExplorerError, OSError) as error:
        sys.exit(f"Error: {explained(error) or error}")
