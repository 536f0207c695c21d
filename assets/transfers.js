// Uploads for an import, sent in pieces.
(() => {
  const explorer = (window.explorer ??= {});
  const PIECE = 4 * 2 ** 20;
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const say = (text) => setProps("upload-state", { children: text });

  async function send(path, method, parameters, body) {
    const url = explorer.url(path);
    url.search = new URLSearchParams(parameters);
    const response = await fetch(url, { method, body });
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  async function upload(files) {
    if (!files.length) return;
    const size = files.reduce((sum, file) => sum + file.size, 0);
    const id = await (await send("upload", "POST", { size })).json();
    let sent = 0;
    for (const file of files) {
      for (let offset = 0; offset === 0 || offset < file.size; offset += PIECE) {
        say(`Sending ${file.name}: ${Math.round((100 * sent) / (size || 1))} %`);
        const piece = file.slice(offset, offset + PIECE);
        await send(`upload/${id}`, "PUT", { name: file.name, offset }, piece);
        sent += piece.size;
      }
    }
    say(files.length > 3 ? `${files.length} files` : files.map((file) => file.name).join(", "));
    setProps("upload", { data: id });
  }

  const take = (files) =>
    upload([...files]).catch((error) => {
      say("The upload failed.");
      explorer.notify(error.message);
    });

  document.addEventListener("click", (event) => {
    if (event.target.closest("#choose-files")) {
      const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true });
      picker.addEventListener("change", () => take(picker.files));
      picker.click();
    }
  });
  for (const type of ["dragover", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.target.closest?.("#importer")) return;
      event.preventDefault();
      if (type === "drop") take(event.dataTransfer.files);
    });
  }
})();
