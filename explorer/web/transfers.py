"""Files in and out: uploads for an import, a study's archive, and predicted fields for ParaView."""

import tempfile
from io import BytesIO

from flask import Blueprint, Response, jsonify, request, send_file

from explorer.readers.uploads import Upload
from explorer.study.archive import export_study
from explorer.web.view import Library, View


def transfers(library: Library) -> Blueprint:
    blueprint = Blueprint("transfers", __name__)

    @blueprint.post("/upload")
    def start() -> Response:
        return jsonify(Upload.start(library.workspace, request.args.get("size", 0, type=int)).id)

    @blueprint.put("/upload/<upload>")
    def receive(upload: str) -> Response:
        """One piece a request, so that the server's limit on a request can stay small."""
        name, offset = request.args.get("name", ""), request.args.get("offset", 0, type=int)
        Upload(library.workspace, upload).receive(name, offset, request.get_data())
        return Response(status=204)

    @blueprint.get("/export/study.zip")
    def study() -> Response:
        chosen = View.requested(library).study
        (folder := library.workspace.root).mkdir(parents=True, exist_ok=True)
        file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (closed once it has been sent)
        export_study(library.workspace, chosen, file)
        file.seek(0)
        return send_file(file, as_attachment=True, download_name=f"{chosen.name}.zip")

    @blueprint.get("/export/fields.vtu")
    def fields() -> Response:
        from explorer.figures.paraview import predicted_fields

        current = View.requested(library)
        content = BytesIO(predicted_fields(current.model, current.design))
        name = current.filename("predicted.vtu")
        return send_file(content, "application/octet-stream", True, name)

    return blueprint
