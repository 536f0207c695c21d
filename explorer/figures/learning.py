"""How a model got where it is: its networks' curves, a search's trials, and error by cases."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, cycle
from typing import Any

from explorer.figures import labels, style
from explorer.figures.style import Figure, Panels, Trace
from explorer.study.description import Quantity
from explorer.surrogates.contract import Curve
from explorer.surrogates.live import Trial

_COLOURS = (style.BLUE, style.ORANGE, style.GREEN, style.RED, "#7a4fc9", style.MUTED)
_EPOCH = Quantity(label="Epoch", symbol="Epoch")
_LOG: dict[str, Any] = {
    "type": "log",
    "dtick": "D2",
    "tickformat": "~g",
    "minorloglabels": "complete",
}


def training_curves(curves: Mapping[str, Curve]) -> Figure:
    loss = Quantity(label="Loss", symbol="Training loss")
    error = Quantity(label="Error", symbol="Validation E_n", unit="%")
    shown = [loss, error] if any(curve.validation for curve in curves.values()) else [loss]
    panels, span = Panels(1, len(shown), 0.09, 0), (0, max(c.planned for c in curves.values()))
    data: list[Trace] = []
    axes: dict[str, object] = {}
    for column, quantity in enumerate(shown):
        for (name, curve), colour in zip(curves.items(), cycle(_COLOURS)):
            values = curve.validation if column else curve.loss
            line = style.line(
                curve.epochs, values, colour, labels.literal(name), (_EPOCH, quantity)
            )
            data += panels.place(0, column, [line])
        y = style.axis(labels.axis_title(quantity), **_LOG)
        axes |= panels.axes(0, column, style.axis("Epoch", span), y)
    return style.figure("Training curves", style.legend_once(data), **axes)


def trial_history(trials: Sequence[Trial]) -> Figure:
    of = (
        Quantity(label="Trial", symbol="Trial"),
        Quantity(label="Error", symbol="Cross-validated E_n", unit="%"),
    )
    data = []
    for pruned, name, colour in ((False, "Finished", style.BLUE), (True, "Pruned", style.MUTED)):
        kept = [trial for trial in trials if trial.pruned == pruned and trial.error is not None]
        x, y = [trial.number for trial in kept], [trial.error or 0 for trial in kept]
        hover = [labels.literal(labels.options(trial.options)) for trial in kept]
        if not pruned:
            best = style.line(x, [*accumulate(y, min)], style.ORANGE, "Best so far", of)
            data.append(best | {"line": best["line"] | {"shape": "hv"}})
        shape = "circle-open" if pruned else "circle"
        data.append(style.dots(x, y, colour, name, of, 9, shape, hovertext=hover))
    x_axis = style.axis("Trial", (0.5, len(trials) + 0.5), dtick=1 + len(trials) // 15)
    y_axis = style.axis(labels.axis_title(of[1]), **_LOG)
    return style.figure("Trials", data, xaxis=x_axis, yaxis=y_axis)


def learning_curve(
    error: Quantity, curves: Mapping[str, Mapping[int, float]], target: float | None
) -> Figure:
    """`curves` is by model, then number of training runs."""
    of = Quantity(label="Training runs", symbol="Training runs"), error
    data = [
        style.line([*points], [*points.values()], colour, labels.literal(name), of)
        | {"mode": "lines+markers"}
        for (name, points), colour in zip(curves.items(), cycle(_COLOURS))
    ]
    sizes = sorted({size for points in curves.values() for size in points})
    if target:
        data.append(style.line(sizes, [target] * len(sizes), style.INK, "Wanted", of, 1, "dash"))
    return style.figure(
        "Cross-validated error against the number of runs",
        data,
        xaxis=style.axis("Training runs", type="log", tickvals=sizes),
        yaxis=style.axis(labels.axis_title(error), **_LOG),
    )
