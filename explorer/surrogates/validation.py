"""A model against cases that it has not seen. Results are cached by content."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from explorer.errors import ExplorerError
from explorer.study.cache import cached
from explorer.study.case import Case
from explorer.study.store import Study
from explorer.study.workspace import Workspace
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.model import KINDS, Model
from explorer.surrogates.predictor import Predictor
from explorer.surrogates.scoring import Scores, compare
from explorer.surrogates.weights import from_bytes, to_bytes

# A refit needs some 80 MB, which the allocator then keeps for its thread. So all use one.
_REFITS = ThreadPoolExecutor(1)


def evaluate(workspace: Workspace, model: Model, cases: Sequence[Case]) -> Scores:
    """Score a model on test or check cases."""
    if seen := [case.name for case in cases if case.name in model.card.cases]:
        raise ExplorerError(
            f"{model.name} was trained on {', '.join(seen)}, so these cannot test it. Retrain it."
        )

    def compute() -> bytes:
        comparisons = {case.name: compare(model, case) for case in cases}
        scores = Scores.of(model.description, comparisons, model.card.scales)
        return scores.model_dump_json().encode()

    key = ["scores", model.fingerprint, [(case.name, case.digest) for case in cases]]
    return Scores.model_validate_json(cached(workspace.root / "cache", key, compute))


def without(workspace: Workspace, study: Study, model: Model, case: str) -> Predictor:
    """The model as it is without `case`: itself, or its cross-validation fold, refitted."""
    card = model.card
    if case not in card.cases:
        return model
    fold = card.cases[case].fold
    digests = {name: seen.digest for name, seen in card.cases.items()}

    def refit() -> bytes:
        if any(n not in study.cases or study.cases[n].digest != d for n, d in digests.items()):
            raise ExplorerError(
                f"The study's cases have changed since {model.name} was trained, so the left-out "
                f"prediction of {case} cannot be rebuilt. Retrain the model."
            )
        data = Dataset.of(card.description, [study.cases[name] for name in digests])
        rest = np.array([seen.fold != fold for seen in card.cases.values()])
        return to_bytes(KINDS[card.kind].fit(data.subset(rest)))

    content = cached(
        workspace.root / "cache",
        ["fold", model.fingerprint, [n for n, s in card.cases.items() if s.fold == fold]],
        lambda: _REFITS.submit(refit).result(),
    )
    surrogate = from_bytes(card.kind, card.description, content)
    return Predictor(model.description, surrogate, card.fold_calibration[fold])
