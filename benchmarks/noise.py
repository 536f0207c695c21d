"""A copy of a study with noise like that of an LES average that has not quite converged."""

from dataclasses import replace

import numpy as np

LEVEL = 0.025  # of the local value
LENGTH = 0.05  # of the domain each way: the noise has a Gaussian correlation of this width
_WAVES = 64


def _smooth(random, places, size):
    """Unit variance at (places, axes), by random Fourier features."""
    waves = random.normal(size=(places.shape[1], _WAVES)) / (LENGTH * np.reshape(size, (-1, 1)))
    return np.cos(places @ waves + 2 * np.pi * random.random(_WAVES)).sum(1) * (2 / _WAVES) ** 0.5


def noisy_copy(workspace, study):
    """Training cases are noisy and test cases clean. Noisy copies of the latter are `check`."""
    description, random = study.description, np.random.default_rng(0)
    copy = workspace.create_study(f"{study.name}-noisy", description)
    x0, x1, y0, y1 = description.extent

    def shaken(name, values, noise):
        return np.clip(values * (1 + LEVEL * noise), *description.outputs[name].bounds)

    for case in study.usable("train", "test"):
        solution = case.solution()
        if case.split == "test":
            copy.add_case(case, solution)
            case = replace(case, name=f"noisy-{case.name}", split="check")
        scalars = {n: float(shaken(n, v, random.normal())) for n, v in case.scalars.items()}
        fields = {
            name: shaken(name, values, _smooth(random, solution.points, [x1 - x0, y1 - y0]))
            for name, values in solution.fields.items()
        }
        profiles = {
            name: (x, shaken(name, values, _smooth(random, x[:, None], np.ptp(x))))
            for name, (x, values) in solution.profiles.items()
        }
        noisy = replace(solution, fields=fields, profiles=profiles)
        copy.add_case(replace(case, scalars=scalars), noisy)
    return workspace.study(copy.name)
