"""A model against cases that it has not seen. Results are cached by content."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from explorer.errors import ExplorerError
from explorer.study.cache import cached
from explorer.study.case import Case
from explorer.study.description import Description
from explorer.study.store import Study
from explorer.study.workspace import Workspace
from explorer.surrogates.contract import Estimate, Fitting
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.model import Model
from explorer.surrogates.predictor import Predictor
from explorer.surrogates.scoring import Scores, compare
from explorer.surrogates.weights import from_bytes, to_bytes

# A refit needs some 80 MB, which the allocator then keeps for its thread. So all use one.
_REFITS = ThreadPoolExecutor(1)


def evaluate(workspace: Workspace, model: Model, cases: Sequence[Case]) -> Scores:
    """Score a model's own outputs on test or check cases."""
    if seen := [case.name for case in cases if case.name in model.card.cases]:
        raise ExplorerError(
            f"{model.name} was trained on {', '.join(seen)}, so these cannot test it. Retrain it."
        )
    return against(workspace, model, model.surrogate.description, cases)


def against(workspace: Workspace, model: Model, of: Description, cases: Sequence[Case]) -> Scores:
    """Score the outputs that `of` has, on cases of any source."""

    def compute() -> bytes:
        comparisons = {case.name: compare(model, case, of) for case in cases}
        scales = {name: model.scale(name) for name in of.outputs}
        return Scores.of(of, comparisons, scales).model_dump_json().encode()

    givers = {name: model.giver(name).fingerprint for name in of.outputs}
    key = ["scores", givers, [(case.name, case.digest) for case in cases]]
    return Scores.model_validate_json(cached(workspace.root / "cache", key, compute))


def left_out_scalars(model: Model, case: Case) -> dict[str, Estimate]:
    """The predictions of a case's scalars: from cross-validation, if that has left it out."""
    names = [name for name in model.description.scalars if name in case.scalars]
    found = model.scalars(model.description.row(case.design)[None], names)
    for name in names if case.split == "train" else ():
        if record := model.giver(name).card.cross_validation.cases.get(case.name):
            found[name] = Estimate(np.array([record[name].mean]), np.array([record[name].std]))
    return found


def has_fitted(model: Model, case: Case) -> bool:
    """Whether all that the model can show of a case comes from a fit to that very case."""
    if case.split != "train" or case.name not in model.card.fitted:
        return False
    is_recorded = model.surrogate.is_quick or not model.surrogate.description.fields
    return not (is_recorded and model.card.cases[case.name].fold >= 0)


def without(workspace: Workspace, study: Study, model: Model, case: Case) -> Predictor:
    """The model as it is without `case`: its cross-validation fold, refitted.

    It is the model itself if that has not seen the case, or is of a kind too slow to refit.
    """
    card, surrogate = model.card, model.surrogate
    is_seen = case.split == "train" and case.name in card.fitted
    if not (is_seen and surrogate.is_quick) or (fold := card.cases[case.name].fold) < 0:
        return model
    digests = card.digests

    def refit() -> bytes:
        if any(n not in study.cases or study.cases[n].digest != d for n, d in digests.items()):
            raise ExplorerError(
                f"The study's cases have changed since {model.name} was trained, so the left-out "
                f"prediction of {case.name} cannot be rebuilt. Retrain the model."
            )
        data = Dataset.of(surrogate.description, [study.cases[name] for name in digests])
        rest = np.array([seen.fold != fold for seen in card.cases.values()])
        return to_bytes(surrogate.fit(data.subset(rest), surrogate.settings, Fitting(card.seed)))

    content = cached(
        workspace.root / "cache",
        ["fold", model.fingerprint, [n for n, s in card.cases.items() if s.fold == fold]],
        lambda: _REFITS.submit(refit).result(),
    )
    return Predictor(model.description, from_bytes(card, content), card.fold_calibration[fold])
