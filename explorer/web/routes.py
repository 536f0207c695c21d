"""The plain HTTP routes: live frames, and the status that pages poll."""

from concurrent.futures import ThreadPoolExecutor

from flask import Blueprint, Response

from explorer.errors import ExplorerError
from explorer.figures.export import to_json
from explorer.web import wire
from explorer.web.exports import exports
from explorer.web.pages import PAGES
from explorer.web.transfers import transfers
from explorer.web.view import Library, View


def routes(library: Library) -> Blueprint:
    blueprint = Blueprint("explorer", __name__)
    blueprint.register_blueprint(transfers(library))
    blueprint.register_blueprint(exports(library))

    # One at a time and in order. Side by side, frames spend a third of their time on Python's lock.
    painter = ThreadPoolExecutor(1)

    @blueprint.get("/frame")
    def frame() -> Response:
        view = View.requested(library)
        content = painter.submit(lambda: wire.frame(PAGES["explore"].scene(view))).result()
        return Response(content, mimetype="application/octet-stream")

    @blueprint.get("/status")
    def status() -> Response:
        """`content` changes when charts need drawing anew; `jobs`, when a job has moved on."""
        current = View.requested(library)
        jobs = [(job.id, job.state, job.fraction, job.message) for job in library.queue.jobs()]
        content = str([*current.shelf.cards(), current.study.revision])
        return Response(to_json({"jobs": jobs, "content": content}), mimetype="application/json")

    @blueprint.errorhandler(ExplorerError)
    def refuse(error: ExplorerError) -> Response:
        return Response(str(error), 400, mimetype="text/plain")

    @blueprint.after_request
    def never_stored(response: Response) -> Response:
        response.cache_control.no_store = True
        return response

    return blueprint
