// While a slider moves: one request in flight, the latest value wins, and canvases show the answer.
// Plotly takes a tenth of a second to draw, so it gets the figures only once the slider rests.
(() => {
  const explorer = (window.explorer ??= {});
  const REST_MS = 250;
  const LATE_MS = 1000;
  let wanted = false;
  let fetching = false;
  let held = false;
  let timer = null;
  let unsettled = false;

  function rest() {
    clearTimeout(timer);
    if (!unsettled || fetching || held) return;
    timer = setTimeout(() => {
      unsettled = false;
      explorer.settle(true);
    }, REST_MS);
  }

  async function pump() {
    fetching = true;
    try {
      let next = request();
      while (next) {
        const buffer = await next;
        next = wanted ? request() : null; // the server works on the next while this one is drawn
        if (unsettled) draw(buffer);
      }
    } catch (error) {
      explorer.withhold(error.message);
    }
    fetching = false;
    rest();
  }

  async function request() {
    wanted = false;
    const late = setTimeout(() => unsettled && explorer.withhold("Waiting for the server…"), LATE_MS);
    try {
      return await (await explorer.get("frame")).arrayBuffer();
    } finally {
      clearTimeout(late);
    }
  }

  function draw(buffer) {
    const length = new DataView(buffer).getUint32(0, true);
    const frame = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
    const images = new Uint8Array(buffer, 4 + length);
    for (const [id, traces] of Object.entries(frame.charts)) explorer.paint(id, traces, images);
    explorer.write(frame.texts);
    explorer.withhold();
    dispatchEvent(new CustomEvent("explorer:frame"));
  }

  explorer.slide = (name, value) => {
    explorer.change({ [`set.${name}`]: value });
    wanted = unsettled = true;
    if (!fetching) pump();
    clearTimeout(timer);
  };
  explorer.busy = () => unsettled || held;
  explorer.stop = () => {
    wanted = unsettled = false;
    clearTimeout(timer);
  };
  explorer.hold = () => {
    held = true;
    clearTimeout(timer);
  };
  for (const name of ["pointerup", "pointercancel", "blur"]) {
    addEventListener(name, () => {
      held = false;
      rest();
    });
  }
})();
