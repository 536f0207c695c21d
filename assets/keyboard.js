// What the keyboard needs beyond native controls.
(() => {
  const explorer = (window.explorer ??= {});
  const nameOf = (element) => element.closest("[data-control]")?.dataset.control ?? element.textContent;
  let last = null;

  // A page is built anew for some choices, and the control that made one goes with the old page.
  addEventListener("focusin", ({ target }) => {
    if (!target.closest("[role=dialog]")) last = target;
  });
  explorer.restoreFocus = () => {
    if (!last || last.isConnected || document.activeElement !== document.body) return;
    const controls = [...document.querySelectorAll(last.tagName)];
    controls.find((control) => nameOf(control) === nameOf(last))?.focus({ preventScroll: true });
    last = null;
  };

  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.target.closest("[role=dialog]")) return;
    explorer.notify("");
    for (const menu of document.querySelectorAll(".dropdown[open]")) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  });
})();
