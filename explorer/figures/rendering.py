"""Files that only a browser can draw: figures, animations and PDF pages."""

import io
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from explorer.errors import ExplorerError, one_of
from explorer.figures import export
from explorer.figures.style import Figure

FORMATS = ("png", "svg", "pdf")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
_QUIET = ("--disable-background-networking", "--disable-component-update", "--no-first-run")
_PATIENCE = 120  # seconds
_TURN = threading.Lock()  # one browser at a time, however many people are exporting


def find_browser() -> str | None:
    """CHROMIUM, if that is set, else one on PATH."""
    names = [chosen] if (chosen := os.environ.get("CHROMIUM")) else _BROWSERS
    return next(filter(None, map(shutil.which, names)), None)


def need_browser() -> str:
    if not (found := find_browser()):
        raise ExplorerError(
            "This format needs Chromium or Chrome on the machine that runs Injector Explorer. "
            "Install one (on Debian: apt install chromium), or set CHROMIUM to its path. "
            "HTML reports, and each chart's own PNG and SVG buttons, need none."
        )
    return found


def images(figures: Sequence[Figure], ending: str, scales: Sequence[float]) -> list[bytes]:
    """Captioned figures, each enlarged by its scale."""
    import kaleido

    one_of(ending, FORMATS, "format")
    options = {"path": need_browser(), "mathjax": False, "timeout": _PATIENCE}
    with _TURN, tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{n}.{ending}") for n in range(len(figures))]
        requests = [
            {"fig": export.plain(figure), "path": path, "opts": {"format": ending, "scale": scale}}
            for figure, path, scale in zip(figures, paths, scales, strict=True)
        ]
        kaleido.write_fig_from_object_sync(requests, kopts=options, cancel_on_error=True)
        return [path.read_bytes() for path in paths]


def animation(frames: Sequence[Figure]) -> bytes:
    """A GIF that swings to and fro."""
    from PIL import Image

    pictures = [
        Image.open(io.BytesIO(png)).convert("RGB")
        for png in images(frames, "png", [1.2] * len(frames))
    ]
    file, loop = io.BytesIO(), [*pictures[1:], *pictures[-2:0:-1]]
    pictures[0].save(file, "GIF", save_all=True, append_images=loop, duration=120, loop=0)
    return file.getvalue()


def printed(page: str) -> bytes:
    """An HTML page as PDF, once its scripts have drawn."""
    browser, is_root = need_browser(), hasattr(os, "geteuid") and os.geteuid() == 0
    with _TURN, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        source, target = Path(folder, "report.html"), Path(folder, "report.pdf")
        source.write_text(page, encoding="utf-8")
        command = [
            *(browser, "--headless", *_QUIET, *["--no-sandbox"] * is_root),
            *(f"--user-data-dir={folder}/profile", "--virtual-time-budget=30000"),
            *("--no-pdf-header-footer", f"--print-to-pdf={target}", source.as_uri()),
        ]
        try:
            subprocess.run(command, capture_output=True, timeout=_PATIENCE, check=True)
            return target.read_bytes()
        except (subprocess.SubprocessError, OSError) as error:
            cause = type(error).__name__
            raise ExplorerError(f"{browser} could not print the report ({cause}).") from error
