"""How long one fit will take, from a short trial in a process of its own.

The server would stall its sliders during the trial, and a large network could exhaust its memory.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.errors import ExplorerError
from explorer.jobs.queue import ROOT
from explorer.jobs.worker import step_aside
from explorer.readers.isolation import end_with
from explorer.study.cache import cached
from explorer.study.workspace import Workspace

if TYPE_CHECKING:
    from explorer.surrogates.recipe import Recipe

_TURN = threading.Lock()  # one trial at a time, however many people are typing
_PATIENCE = 90  # seconds


def seconds_a_fit(workspace: Workspace, recipe: "Recipe") -> float:
    settings = recipe.settings.model_dump(mode="json", exclude={"folds", "learning_curve"})
    epochs = settings.pop("epochs", 1)
    request = [str(workspace.root), recipe.study.name, recipe.kind_name, json.dumps(settings)]

    def trial() -> bytes:
        command = [sys.executable, "-m", __name__, str(os.getpid()), *request]
        try:
            with _TURN:
                done = subprocess.run(command, cwd=ROOT, capture_output=True, timeout=_PATIENCE)
        except subprocess.TimeoutExpired:
            raise ExplorerError(f"Takes long: a trial did not end in {_PATIENCE} s.") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise ExplorerError(said or "A trial was killed, perhaps for lack of memory.")
        return done.stdout

    key = ["seconds", request, [recipe.study.digests[case.name] for case in recipe.cases]]
    return float(cached(workspace.root / "cache", key, trial)) * int(epochs)


if __name__ == "__main__":
    server, root, study, kind, options = sys.argv[1:]
    end_with(int(server))
    step_aside()
    from explorer.surrogates.recipe import Recipe

    try:
        print(Recipe.of(Workspace(Path(root)).study(study), kind, json.loads(options)).trial())
    except ExplorerError as error:
        sys.exit(str(error))
