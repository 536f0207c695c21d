import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import qmc

from explorer.cfd import designs
from explorer.errors import ExplorerError
from explorer.study.arrays import Array
from explorer.study.store import Study


def cube(study: Study, requests: list[designs.Request]) -> Array:
    return study.description.unit_cube(np.array([[*r.design.values()] for r in requests]))


@pytest.mark.parametrize("size", [1, 2, 3, 20])
def test_a_hypercube_has_one_design_in_each_slice_of_each_input(empty: Study, size: int) -> None:
    slices = np.floor(cube(empty, designs.hypercube(empty.description, size, "train")) * size)
    assert (np.sort(slices, axis=0) == np.arange(size)[:, None]).all()


def test_ese_spreads_designs_better_than_chance(empty: Study) -> None:
    plain = [pdist(qmc.LatinHypercube(3, rng=seed).random(20)).min() for seed in range(50)]
    assert pdist(cube(empty, designs.hypercube(empty.description, 20, "train"))).min() > max(plain)


def test_a_seed_repeats_its_designs_and_the_splits_share_none(empty: Study) -> None:
    first, again, other_seed, other_split = (
        cube(empty, designs.hypercube(empty.description, 10, split, seed))
        for split, seed in (("train", 4), ("train", 4), ("train", 5), ("test", 4))
    )
    assert (first == again).all()
    assert not np.isin(first, [other_seed, other_split]).any()


def test_bad_plans_are_refused_by_their_cause(empty: Study) -> None:
    description = empty.description
    with pytest.raises(ExplorerError, match="not -1"):
        designs.hypercube(description, -1, "train")
    with pytest.raises(ExplorerError, match="seed"):
        designs.hypercube(description, 5, "train", seed=-1)
    with pytest.raises(ExplorerError, match=r"l_r = 16\.0 is outside"):
        designs.listed(description, [description.reference | {"l_r": 16}], "train")
    with pytest.raises(ExplorerError, match="no published points"):
        designs.published(description.model_copy(update={"published": None}))
