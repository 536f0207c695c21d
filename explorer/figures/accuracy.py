"""A model against all the cases that it did not see: parity plots, and error by input."""

from collections.abc import Mapping

import numpy as np

from explorer.figures import labels, style
from explorer.figures.style import Figure, Panels, Trace
from explorer.study.description import Description, Quantity
from explorer.study.store import Study
from explorer.surrogates.contract import Z_95
from explorer.surrogates.scoring import Scores

SERIES = {"train": "Training, left out", "test": "Test", "check": "Check"}
_COLUMNS = 5


def parity_rows(description: Description) -> int:
    return -(-len(description.scalars) // _COLUMNS)


def parity(description: Description, study: Study, scores: Mapping[str, Scores]) -> Figure:
    """Predicted against computed, for each scalar. `scores` is by split."""
    count, rows = len(description.scalars), parity_rows(description)
    panels = Panels(rows, -(-count // rows), 0.06, 0.3 / rows)
    data: list[Trace] = []
    axes: dict[str, object] = {}
    for index, (name, spec) in enumerate(description.scalars.items()):
        of = [
            spec.model_copy(update={"symbol": f"{who} {spec.symbol}"})
            for who in (description.called, "Predicted")
        ]
        traces, everything = [], []
        for split, found in scores.items():
            cases = [case for case in found.cases if case in study.cases]
            truth = [study.cases[case].scalars[name] for case in cases]
            predicted = np.array([found.cases[case][name].mean for case in cases], dtype=float)
            band = Z_95 * np.array([found.cases[case][name].std for case in cases], dtype=float)
            colour = style.SPLIT_COLOURS[split]
            bars = {"array": band, "color": colour, "thickness": 1, "width": 0}
            traces.append(
                style.dots(
                    truth, predicted, colour, SERIES[split], of, error_y=bars, hovertext=cases
                )
            )
            everything += truth
        ends = style.padded(min(everything, default=0), max(everything, default=1))
        place = divmod(index, panels.columns)
        data += panels.place(*place, [style.line(ends, ends, style.MUTED, width=1), *traces])
        x, y = (style.axis(labels.axis_title(q), nticks=5) for q in of)
        axes |= panels.axes(*place, x, y)
    notes = ["Bars: 95 &#37; band", *labels.notes(description.scalars.values())]
    return style.figure("Parity of the scalars", style.legend_once(data), notes, **axes)


def error_by_input(
    description: Description, study: Study, scores: Mapping[str, Scores], name: str
) -> Figure:
    """Each case's error in one output (Figures 4 and 7 of the injector paper)."""
    spec = description.outputs[name]
    metric = "E_r" if name in description.scalars else "E_n"
    error = Quantity(label=metric, symbol=f"{metric} of {spec.symbol}", unit="%")
    panels = Panels(1, len(description.inputs), 0.025, 0)
    data: list[Trace] = []
    axes: dict[str, object] = {}
    for column, (key, along) in enumerate(description.inputs.items()):
        for split, found in scores.items():
            cases = [case for case in found.cases if case in study.cases]
            x = [study.cases[case].design[key] for case in cases]
            y = np.array([found.cases[case][name].error for case in cases], dtype=float)
            colour = style.SPLIT_COLOURS[split]
            trace = style.dots(x, y, colour, SERIES[split], (along, error), 8, hovertext=cases)
            data += panels.place(0, column, [trace])
        y_axis = style.axis(labels.axis_title(error) * (column == 0), rangemode="tozero")
        shared = {"matches": "y", "showticklabels": False} if column else {}
        axes |= panels.axes(0, column, style.axis(labels.full_title(along)), y_axis | shared)
    title = f"{labels.literal(spec.label)}: error against each input"
    return style.figure(title, style.legend_once(data), **axes)
