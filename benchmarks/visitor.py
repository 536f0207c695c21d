"""What a page asks of the server, without a browser."""

import json
from functools import cached_property


class Visitor:
    """`http` is a `requests` session and `url` the server's, or Flask's test client and "/"."""

    def __init__(self, http, url="/"):
        self.http, self.url = http, url

    def request(self, method, path, **content):
        response = getattr(self.http, method)(self.url + path, **content)
        if response.status_code >= 300:
            raise RuntimeError(f"{path} gave {response.status_code}: {response.text}")
        return response

    @cached_property
    def _callbacks(self):
        found = json.loads(self.request("get", "_dash-dependencies").text)
        return [callback for callback in found if not callback.get("clientside_function")]

    def trigger(self, source, values, output=""):
        """The answer, as JSON text, of the callback from `source` to `output`.

        `values` has what the page's components hold, by their ids.
        """
        (callback,) = (
            c
            for c in self._callbacks
            if any(i["id"] == source for i in c["inputs"]) and output in c["output"]
        )

        def filled(items):
            return [[] if "ALL" in i["id"] else i | {"value": values.get(i["id"])} for i in items]

        names = [] if callback.get("no_output") else callback["output"].strip(".").split("...")
        outputs = [dict(zip(("id", "property"), n.rsplit(".", 1), strict=True)) for n in names]
        changed = [f"{source}.{i['property']}" for i in callback["inputs"] if i["id"] == source]
        body = {
            "output": callback["output"],
            "outputs": outputs[0] if len(outputs) == 1 else outputs,
            "inputs": filled(callback["inputs"]),
            "state": filled(callback["state"]),
            "changedPropIds": changed,
        }
        answer = self.request("post", "_dash-update-component", json=body).text
        return json.dumps(json.loads(answer or "{}"), ensure_ascii=False)

    def page(self, page, query):
        """All that a page says once it has been built and drawn."""
        view = {"page": page, "query": query, "serial": "1"}
        text = self.trigger("route", {"route": view}, "page.children")
        if "refusal" in text:
            return text
        text += self.trigger("view", {"view": view}, "drawn.data")
        if panel := {"train": "jobs.children", "data": "data-standing"}.get(page):
            text += self.trigger("status", {"view": view}, panel)
        return text

    def train(self, study, seed=0):
        view = {"query": f"study={study}"}
        return self.trigger("start-training", {"view": view, "seed": str(seed)})

    def simulate(self, study, design):
        query = "&".join([f"study={study}", *(f"set.{n}={v}" for n, v in design.items())])
        return self.trigger("cfd-request", {"cfd-request": {"query": query}})

    def upload(self, paths):
        upload = json.loads(self.request("post", "upload").text)
        for path in paths:
            self.request("put", f"upload/{upload}?name={path.name}", data=path.read_bytes())
        return upload

    def take_in(self, upload, name, like, button="start-import"):
        """Import an upload that has a cases.csv, or press the form's other button."""
        form = {"name": name, "purpose": f"like {like}", "table": "cases.csv"}
        form |= {"source": "RANS", "axis": "x"}
        values = {f"import-{key}": value for key, value in form.items()}
        return self.trigger(button, values | {"upload": upload, "view": {"query": ""}})
