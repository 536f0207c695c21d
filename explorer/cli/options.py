"""Options and the progress bar that the commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from explorer.study.typed import parse_pairs

if TYPE_CHECKING:
    from explorer.study.description import Description

StudyArgument = Annotated[str, typer.Argument(help="The study's name, such as injector.")]
WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        help="Folder for all that you make. Default: INJECTOR_EXPLORER_WORKSPACE, "
        "else your user-data folder.",
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="One input of the design; repeat for each."),
]
ModelOption = Annotated[
    str | None, typer.Option("--model", help="A model's name, or a kind for its newest model.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def parse_design(description: "Description", settings: list[str]) -> dict[str, float]:
    return description.design(parse_pairs("--set", settings))


def show(*parts: str | Table) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = max(console.width, 130) if not console.is_terminal else console.width
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, str))


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """A bar on stderr; one line a step when stderr is not a terminal."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    text = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), text
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)

        def report(fraction: float, message: str) -> None:
            if bar.disable and message != bar.tasks[0].description:
                console.print(f"{fraction:4.0%} {message}")
            bar.update(task, completed=fraction, description=message)

        yield report
