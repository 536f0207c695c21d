"""What a review leaves with: figures, an animation, the next runs and the report."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from flask import Blueprint, Response, send_file

from explorer.errors import ExplorerError, one_of
from explorer.figures import export, labels, rendering
from explorer.figures.style import Figure
from explorer.study.tables import to_csv
from explorer.web.deciding.next_runs import suggested
from explorer.web.pages import PAGES, explore
from explorer.web.view import Library, View

_FRAMES = 16


def exports(library: Library) -> Blueprint:
    blueprint = Blueprint("exports", __name__)

    def attachment(view: View, name: str, content: bytes) -> Response:
        return send_file(io.BytesIO(content), as_attachment=True, download_name=view.filename(name))

    def table(figure: Figure) -> bytes:
        # With a byte-order mark, Excel reads the symbols in the headings correctly.
        return to_csv(export.table(figure)).encode("utf-8-sig")

    def size_of(view: View) -> export.Size:
        return export.SIZES[view.choice("size", export.SIZES)]

    @blueprint.get("/chart/<page>/<name>.<any(json, csv, pdf):ending>")
    def chart(page: str, name: str, ending: str) -> Response:
        view = View.requested(library)
        scene, size = PAGES[one_of(page, PAGES, "page")].scene(view), size_of(view)
        figure = scene.charts[one_of(name, scene.charts, "chart")]()
        if ending == "csv":
            return attachment(view, f"{name}.csv", table(figure))
        saved = export.captioned(figure, scene.provenance, size)
        if ending == "pdf":
            return attachment(
                view, f"{name}.pdf", *rendering.images([saved], "pdf", [size.scale("pdf")])
            )
        more = {
            "filename": view.filename(name),
            "scales": {e: size.scale(e) for e in ("png", "svg")},
        }
        return Response(export.to_json(export.packed(saved) | more), mimetype="application/json")

    @blueprint.get("/figures/<page>.<any(png, svg, pdf):ending>.zip")
    def figures(page: str, ending: str) -> Response:
        rendering.need_browser()
        view = View.requested(library)
        scene, size = PAGES[one_of(page, PAGES, "page")].scene(view), size_of(view)
        if not (drawn := {name: draw() for name, draw in scene.charts.items()}):
            raise ExplorerError("This page has no figures.")
        saved = [export.captioned(figure, scene.provenance, size) for figure in drawn.values()]
        files = rendering.images(saved, ending, [size.scale(ending)] * len(saved))
        with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
            for name, content in zip(drawn, files, strict=True):
                archive.writestr(view.filename(f"{name}.{ending}"), content)
        return attachment(view, f"{page}-{ending}.zip", buffer.getvalue())

    @blueprint.get("/export/sweep/<name>.gif")
    def sweep(name: str) -> Response:
        rendering.need_browser()
        view = View.requested(library)
        spec, size = (
            view.description.inputs[one_of(name, view.description.inputs, "input")],
            size_of(view),
        )
        designs = (view.design | {name: spec.snapped(v)} for v in np.linspace(*spec.range, _FRAMES))
        provenance = labels.provenance(view.model)
        frames = [
            export.captioned(explore.field_map(view, design), provenance, size)
            for design in designs
        ]
        return attachment(view, f"sweep-{name}.gif", rendering.animation(frames))

    @blueprint.get("/export/next-runs.csv")
    def next_runs() -> Response:
        return attachment(
            view := View.requested(library), "next-runs.csv", to_csv(suggested(view)).encode()
        )

    @blueprint.get("/export/report.<any(html, pdf):ending>")
    def report(ending: str) -> Response:
        from explorer.figures.report import Review

        view = View.requested(library)
        keys = view.choices("pins", view.pins, [*view.pins])
        is_posed = any(key.startswith(("goal.", "over.", "under.")) for key in view.values)
        review = Review(
            library.workspace,
            view.evidence,
            [view.pins[key] for key in keys],
            view.choice("map", view.description.fields) if view.description.fields else "",
            view.problem if is_posed else None,
            view.corrected,
            view.uses_corrected,
        )
        return attachment(view, f"review.{ending}", review.render(ending))

    return blueprint
