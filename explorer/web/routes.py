"""The plain HTTP routes: live frames, saved charts, and the status that pages poll."""

from flask import Blueprint, Response, request

from explorer.errors import ExplorerError, one_of
from explorer.figures import export
from explorer.study.tables import to_csv
from explorer.web import wire
from explorer.web.page import Scene
from explorer.web.pages import PAGES
from explorer.web.transfers import transfers
from explorer.web.view import Library, View


def routes(library: Library) -> Blueprint:
    blueprint = Blueprint("explorer", __name__)
    blueprint.register_blueprint(transfers(library))

    def view() -> View:
        return View(library, request.query_string.decode(errors="replace"))

    def scene(page: str) -> Scene:
        return PAGES[one_of(page, PAGES, "page")].scene(view())

    @blueprint.get("/frame")
    def frame() -> Response:
        return Response(wire.frame(scene("explore")), mimetype="application/octet-stream")

    @blueprint.get("/chart/<page>/<name>.<any(json, csv):ending>")
    def chart(page: str, name: str, ending: str) -> Response:
        found = scene(page)
        figure = found.charts[one_of(name, found.charts, "chart")]()
        study = view().study
        filename = f"{study.name}-{study.description.source}-{name}"
        if ending == "csv":
            # With a byte-order mark, Excel reads the symbols in the headings correctly.
            response = Response(
                to_csv(export.table(figure)).encode("utf-8-sig"), mimetype="text/csv"
            )
            response.headers.set("Content-Disposition", "attachment", filename=f"{filename}.csv")
            return response
        saved = wire.packed(export.captioned(figure, found.provenance))
        return Response(wire.to_json(saved | {"filename": filename}), mimetype="application/json")

    @blueprint.get("/status")
    def status() -> Response:
        """`content` changes when charts need drawing anew; `jobs`, when a job has moved on."""
        current = view()
        jobs = [(job.id, job.state, job.fraction, job.message) for job in library.queue.jobs()]
        content = str([*current.shelf.cards(), current.study.revision])
        return Response(
            wire.to_json({"jobs": jobs, "content": content}), mimetype="application/json"
        )

    @blueprint.errorhandler(ExplorerError)
    def refuse(error: ExplorerError) -> Response:
        return Response(str(error), 400, mimetype="text/plain")

    @blueprint.after_request
    def never_stored(response: Response) -> Response:
        response.cache_control.no_store = True
        return response

    return blueprint
