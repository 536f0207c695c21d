"""Many small, independent minimisations advanced together."""

from collections.abc import Callable

import torch
from torch import Tensor

# (points (k, p), which problems (k,)) -> values (k,), gradients (k, p)
Objective = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
_LONGEST_STEP = 2.0


def minimise(objective: Objective, start: Tensor, steps: int, tolerance: float) -> Tensor:
    """BFGS on each row of `start`, with one evaluation a step.

    A step that does not descend is retried shorter. A problem leaves the batch once its next
    step promises less than `tolerance`, so its result does not depend on its neighbours.
    """
    count, size = start.shape
    best, live = start.clone(), torch.arange(count, device=start.device)
    value, slope = objective(best, live)
    identity = torch.eye(size).to(start)
    inverse_hessian = (0.2 * identity).repeat(count, 1, 1)
    reach = torch.ones_like(value)
    for _ in range(steps):
        step = -(inverse_hessian @ slope[..., None])[..., 0]
        step *= (reach * (_LONGEST_STEP / step.abs().amax(1)).clamp(max=1))[:, None]
        going = -(step * slope).sum(1) > tolerance
        live, step, value, slope, inverse_hessian, reach = (
            t[going] for t in (live, step, value, slope, inverse_hessian, reach)
        )
        if not len(live):
            break
        new_value, new_slope = objective(best[live] + step, live)
        change = torch.where(new_value.isfinite()[:, None], new_slope - slope, 0)
        curvature = (step * change).sum(1)[:, None, None]
        scaled = step[:, :, None] * torch.where(curvature > 1e-12, 1 / curvature, 0)
        turn = identity - scaled * change[:, None]
        inverse_hessian = turn @ inverse_hessian @ turn.mT + scaled * step[:, None]
        better = new_value < value
        best[live[better]] += step[better]
        value = torch.where(better, new_value, value)
        slope = torch.where(better[:, None], new_slope, slope)
        reach = torch.where(better, 1, 0.4 * reach)
    return best
