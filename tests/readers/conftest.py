from itertools import count

import pytest

from explorer.readers.conversion import convert
from explorer.readers.isolation import Request
from explorer.readers.options import Options
from explorer.study.case import Solution


@pytest.fixture
def converted(tmp_path):
    """Turn one file into a case, in this process. Gives the solution and what was reported."""
    numbers = count()

    def run(path, like=None, design=None, tabled=(), **options):
        target = tmp_path / f"converted-{next(numbers)}.npz"
        report = convert(Request(path, target, design or {}, Options(**options), like, tabled))
        return Solution.read(target), report

    return run
