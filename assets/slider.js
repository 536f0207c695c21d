// A native range input with a number box. React draws it once and takes no part in a drag.
(() => {
  const explorer = (window.explorer ??= {});
  const ARROWS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
  const KEY_STEPS = 100;
  const PATIENCE_MS = 50;
  explorer.sliders = {};

  // Once over the range and back to where it was. Any press stops it where it is.
  const SWEEP_MS = 6000;
  explorer.play = (name) => {
    const range = document.getElementById(`slider-${name}`);
    const [low, high, from] = [range.min, range.max, range.value].map(Number);
    const [start, phase] = [performance.now(), (from - low) / (high - low)];
    let playing = true;
    for (const press of ["pointerdown", "keydown"]) addEventListener(press, () => (playing = false), { once: true });
    const step = () => {
      if (!playing || !range.isConnected) return;
      const done = Math.min(1, (performance.now() - start) / SWEEP_MS);
      const share = 1 - Math.abs(((phase + 2 * done) % 2) - 1);
      explorer.sliders[name](done < 1 ? low + share * (high - low) : from);
      if (done < 1) requestAnimationFrame(step);
    };
    step();
  };

  function Slider({ name, label, unit, low, high, decimals, value }) {
    const h = React.createElement;
    const range = React.useRef();
    const box = React.useRef();

    React.useEffect(() => {
      let current = value;
      const set = (next, fromRange) => {
        if (next !== current) explorer.slide(name, (current = next));
        box.current.value = next;
        if (!fromRange) range.current.value = next;
      };
      const snap = (raw) =>
        raw <= low ? low : raw >= high ? high : Math.min(high, Math.max(low, +raw.toFixed(decimals)));
      explorer.sliders[name] = (raw) => set(snap(raw));
      box.current.value = range.current.value = value;
      range.current.onpointerdown = explorer.hold;
      range.current.oninput = (event) => {
        event.stopPropagation();
        set(snap(range.current.valueAsNumber), true);
      };
      // On a key, the thumb moves with the picture. Moving it first would use up a screen refresh.
      range.current.onkeydown = (event) => {
        const direction = ARROWS[event.key];
        if (!direction || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        explorer.slide(name, (current = snap(current + (direction * (high - low)) / KEY_STEPS)));
        const catchUp = () => box.current && set(current);
        addEventListener("explorer:frame", catchUp, { once: true });
        setTimeout(catchUp, PATIENCE_MS);
      };
      box.current.onchange = () => {
        const typed = box.current.valueAsNumber;
        if (typed >= low && typed <= high) return set(typed);
        explorer.notify(`${label} must be a number from ${low} to ${high} ${unit}`.trim() + ".");
        box.current.value = current;
      };
    }, [name, value]);

    const shared = { min: low, max: high, "aria-label": label };
    return h(
      React.Fragment,
      null,
      h("input", { ...shared, ref: box, id: `number-${name}`, type: "number", step: 10 ** -decimals }),
      h("span", { className: "unit" }, unit),
      h("input", { ...shared, ref: range, id: `slider-${name}`, type: "range", step: "any" }),
    );
  }

  window.explorerComponents = { Slider };
})();
