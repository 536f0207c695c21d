"""Training as the commands, the jobs and Python do it: resumable, and never incomplete."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import replace

from explorer.study.progress import Progress
from explorer.surrogates.kinds import DEFAULT_KIND
from explorer.surrogates.live import Live
from explorer.surrogates.model import Model
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.storage import Shelf
from explorer.surrogates.training import train


def prepare(
    shelf: Shelf,
    recipe: Recipe,
    progress: Progress,
    show: Callable[[Live], None] = lambda live: None,
) -> Callable[[], Model]:
    """Train, and return the quick step that stores the model.

    A model that covers only some outputs gets a default model too, if there is none that is up
    to date. Checkpoints stay until the model is stored, so the same request resumes from them.
    """
    study, models = recipe.study, []
    if len(recipe.description.outputs) < len(study.description.outputs) and not shelf.up_to_date():
        progress(0.0, f"Training {DEFAULT_KIND} first, for the other outputs")
        models.append(train(Recipe.of(study, DEFAULT_KIND)))
    request = f"{study.name} {recipe.kind_name} {recipe.seed} {recipe.settings.model_dump_json()}"
    folder = (
        shelf.workspace.root / "checkpoints" / hashlib.sha256(request.encode()).hexdigest()[:16]
    )
    models.append(train(recipe, progress, show, folder))
    _ = study.digests  # into the cache, so that no page has to read the field files for them

    def publish() -> Model:
        names = [shelf.publish(model).name for model in models]
        shutil.rmtree(folder, ignore_errors=True)
        return replace(shelf).load(names[-1])

    return publish
