// The view is the URL's query. This file keeps it, and tells Dash when to build or draw a page.
(() => {
  const explorer = (window.explorer ??= {});
  const POLL_MS = 700;
  const GONE = "The server does not answer. This page will carry on when it is back.";
  const PREPARING = "Preparing the file…";
  const base = new URL(".", location.href);
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  let query = new URLSearchParams(location.search);
  let serial = 0;

  const page = () => location.pathname.slice(base.pathname.length) || "explore";
  const stamp = () => ({ page: page(), query: query.toString(), serial: String(++serial) });

  explorer.url = (path) => new URL(`${path}?${query}`, base);
  explorer.change = (changes) => {
    serial++; // whatever is being drawn is now out of date
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) query.delete(key);
      else query.set(key, value);
    }
    if (document.body.dataset.state !== "changing") document.body.dataset.state = "changing";
  };
  // After a drag it is `quiet`: the picture is right already, so there is nothing to wait for.
  function drawing(quiet = false) {
    document.body.dataset.state = "drawing";
    document.body.classList.toggle("quiet", quiet);
  }
  explorer.settle = (quiet) => {
    history.replaceState(null, "", explorer.url(location.pathname));
    drawing(quiet);
    setProps("view", { data: stamp() });
  };
  const subscripted = (text) =>
    text.split(/_([^\s,.;:]+)/).map((part, n) => (n % 2 ? Object.assign(document.createElement("sub"), { textContent: part }) : part));
  explorer.write = (texts) => {
    for (const [id, [text, tone]] of Object.entries(texts)) {
      const element = document.getElementById(id);
      if (!element) continue;
      if (element.classList.contains("symbols")) element.replaceChildren(...subscripted(text));
      else if (element.textContent !== text) element.textContent = text;
      if ((element.dataset.tone ?? "") !== tone) element.dataset.tone = tone;
    }
  };
  explorer.notify = (message) => {
    const notice = document.getElementById("notice");
    if (notice.textContent !== message) notice.textContent = message;
  };
  // Hides the results, which do not belong to the controls' values. With no reason, shows them.
  explorer.withhold = (reason = "") => {
    explorer.notify(reason);
    document.body.classList.toggle("stale", reason !== "");
  };
  explorer.get = async (path) => {
    const response = await fetch(explorer.url(path), { cache: "no-store", priority: "high" }).catch(() => null);
    // These three are how a proxy says the same.
    if (!response || [502, 503, 504].includes(response.status)) throw new Error(GONE);
    if (!response.ok) throw new Error(await response.text(), { cause: response.status });
    return response;
  };

  function build(name, changes = {}) {
    const leaving = name !== page();
    const otherStudy = "study" in changes; // which has other inputs, cases and models
    if (otherStudy) query = new URLSearchParams();
    explorer.change(changes);
    const url = explorer.url(name === "explore" ? "" : name);
    history[leaving || otherStudy ? "pushState" : "replaceState"](null, "", url);
    route();
  }

  function route() {
    explorer.stop();
    explorer.notify("");
    drawing();
    setProps("route", { data: stamp() });
  }

  async function download(path) {
    explorer.notify(PREPARING);
    const response = await explorer.get(path);
    const [, name] = response.headers.get("Content-Disposition").match(/filename="?([^";]+)/);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    explorer.notify("");
  }

  async function save(chart, format) {
    const path = `chart/${page()}/${chart}`;
    if (format === "csv" || format === "pdf") return download(`${path}.${format}`);
    explorer.notify(PREPARING);
    const { data, layout, filename, scales } = await (await explorer.get(`${path}.json`)).json();
    const size = { width: layout.width, height: layout.height, scale: scales[format] };
    await Plotly.downloadImage({ data, layout }, { format, filename, ...size });
    explorer.notify("");
  }

  async function copyLink() {
    const url = explorer.url(location.pathname);
    url.searchParams.set("model", explorer.model);
    // The clipboard is closed to pages that another machine serves over plain HTTP.
    if (!navigator.clipboard) return prompt("Link to this view", url);
    await navigator.clipboard.writeText(url);
    explorer.notify("The link is on the clipboard.");
  }

  document.addEventListener("click", (event) => {
    for (const menu of document.querySelectorAll(".dropdown[open]")) {
      // A choice in a list is taken out of the page before its click arrives here.
      if (!menu.contains(event.target) && event.target.isConnected && !event.target.closest("[role=dialog]")) menu.open = false;
    }
    if (event.target.closest("button")) document.body.classList.add("pressed");
    const target = event.target.closest("[data-page], [data-save], [data-send], [data-download], [data-play], #copy-link, #notice");
    if (!target || event.ctrlKey || event.metaKey) return;
    const { page: destination, set = "{}", chart, save: format, send, download: file, play } = target.dataset;
    const report = (error) => explorer.notify(error.message);
    event.preventDefault();
    if (target.id === "notice") target.textContent = "";
    else if (target.id === "copy-link") copyLink().catch(report);
    else if (format) save(chart, format).catch(report);
    else if (file) download(file).catch(report);
    else if (play) explorer.play(play);
    else if (send) setProps(send, { data: { query: query.toString(), at: event.timeStamp } });
    else if (destination) build(destination, JSON.parse(set));
    else {
      explorer.change(JSON.parse(set));
      explorer.settle();
    }
  });
  addEventListener("popstate", () => {
    query = new URLSearchParams(location.search);
    route();
  });

  let status = null;
  let lost = false;
  const isSettled = () => document.body.dataset.state === "settled";
  async function poll() {
    if (explorer.busy() || document.hidden) return;
    const text = await (await explorer.get("status")).text();
    if (explorer.busy()) return;
    if (lost) isSettled() ? explorer.notify("") : route();
    lost = false;
    if (text === status) return;
    const [before, now] = [status, text].map((json) => JSON.parse(json));
    status = text;
    document.body.classList.remove("pressed");
    setProps("status", { data: now });
    if (before && before.content !== now.content && isSettled()) explorer.settle(true);
  }
  function missed(error) {
    if (error.cause === 400) return; // the view is at fault, and the page says how
    lost = true;
    (isSettled() ? explorer.notify : explorer.withhold)(error.message);
  }
  const keepPolling = () => poll().catch(missed).finally(() => setTimeout(keepPolling, POLL_MS));

  // Resolves once Plotly has drawn this figure in the graph. What it shows already is left alone.
  const plotOf = (id) => document.querySelector(`#${id} .js-plotly-plot`);
  const showing = new WeakMap();
  async function plot(id, figure, mark) {
    const text = JSON.stringify(figure);
    if (showing.get(plotOf(id)) === text) return;
    showing.delete(plotOf(id));
    figure.layout.meta.serial = mark;
    setProps(id, { figure });
    while (plotOf(id)?._fullLayout?.meta?.serial !== mark) {
      if (mark !== String(serial)) return;
      await new Promise(requestAnimationFrame);
    }
    showing.set(plotOf(id), text);
    // Drawn over a blank chart, a legend that widens the margin can land on top of the traces.
    const legend = plotOf(id).querySelector(".legend")?.transform.baseVal[0]?.matrix;
    if (legend?.f >= plotOf(id)._fullLayout._size.t) await Plotly.redraw(plotOf(id));
  }

  (window.dash_clientside ??= {}).explorer = {
    start() {
      keepPolling();
      return stamp();
    },
    show(drawn) {
      if (drawn?.serial !== String(serial)) return;
      explorer.withhold(drawn.error);
      explorer.restoreFocus();
      const { figures = {}, texts = {}, model } = JSON.parse(drawn.scene ?? "{}");
      explorer.model = model;
      explorer.write(texts);
      Promise.all(Object.entries(figures).map(([id, figure]) => plot(id, figure, drawn.serial))).then(() => {
        if (drawn.serial !== String(serial)) return;
        explorer.uncover();
        document.body.dataset.state = "settled";
      });
    },
    refused(refusal) {
      if (refusal) explorer.notify(refusal.message);
    },
    chosen() {
      const { triggered, triggered_id: id } = window.dash_clientside.callback_context;
      if (id) {
        const changes = { [id.control]: [triggered[0].value ?? ""].flat().join(" ") };
        if (id.rebuild) build(page(), changes);
        else {
          explorer.change(changes);
          explorer.settle();
        }
      }
      return null;
    },
    zoomed(event, id) {
      const keys = Object.keys(event ?? {}).join();
      if (!keys.includes("range")) return;
      const { xaxis, yaxis } = plotOf(id)._fullLayout;
      showing.delete(plotOf(id));
      const edges = [...xaxis.range, ...yaxis.range].map((edge) => +edge.toPrecision(6));
      explorer.change({ window: keys.includes("autorange") ? null : edges.join(" ") });
      explorer.settle();
    },
    go(request) {
      if (!request) return;
      if (request.page) return build(request.page, request.set);
      explorer.change(request.set);
      explorer.settle();
    },
    move(design) {
      for (const [name, value] of Object.entries(design ?? {})) explorer.sliders[name](value);
    },
  };
})();
