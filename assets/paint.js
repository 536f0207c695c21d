// Draws a figure's traces on a canvas laid over Plotly's axes. Python decides all that is drawn.
(() => {
  const explorer = (window.explorer ??= {});
  const SHADES = 255;
  const palettes = new Map();
  const scratch = document.createElement("canvas").getContext("2d");
  let picture = new ImageData(1, 1);

  function palette(stops) {
    const key = stops.join();
    if (!palettes.has(key)) {
      const strip = new OffscreenCanvas(SHADES + 1, 1).getContext("2d");
      strip.fillStyle = strip.createLinearGradient(0.5, 0, SHADES - 0.5, 0);
      for (const [position, colour] of stops) strip.fillStyle.addColorStop(position, colour);
      strip.fillRect(0, 0, SHADES, 1); // the last entry stays transparent
      palettes.set(key, new Uint32Array(strip.getImageData(0, 0, SHADES + 1, 1).data.buffer));
    }
    return palettes.get(key);
  }

  function image(context, trace, bytes, X, Y) {
    const [start, rows, columns] = trace.image;
    const colours = palette(trace.colorscale);
    if (picture.width !== columns || picture.height !== rows) {
      picture = new ImageData(columns, rows);
      Object.assign(scratch.canvas, { width: columns, height: rows });
    }
    const pixels = new Uint32Array(picture.data.buffer);
    for (let row = 0; row < rows; row++) {
      const from = start + (rows - 1 - row) * columns;
      for (let i = 0; i < columns; i++) pixels[row * columns + i] = colours[bytes[from + i]];
    }
    scratch.putImageData(picture, 0, 0);
    const [left, right] = [-0.5, columns - 0.5].map((i) => Math.round(X(trace.x0 + i * trace.dx)));
    const [bottom, top] = [-0.5, rows - 0.5].map((j) => Math.round(Y(trace.y0 + j * trace.dy)));
    context.drawImage(scratch.canvas, left, top, right - left, bottom - top);
  }

  function path(context, { x, y }, X, Y) {
    context.beginPath();
    let lifted = true;
    for (let i = 0; i < x.length; i++) {
      const gap = x[i] === null || y[i] === null;
      if (!gap) context[lifted ? "moveTo" : "lineTo"](X(x[i]), Y(y[i]));
      lifted = gap;
    }
  }

  function marker(context, { color, size, symbol, line }, x, y) {
    context.beginPath();
    if (symbol.startsWith("diamond")) {
      for (const [i, j] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) {
        context.lineTo(x + 0.65 * size * i, y + 0.65 * size * j);
      }
      context.closePath();
    } else context.arc(x, y, size / 2, 0, 2 * Math.PI);
    const open = symbol.endsWith("open");
    Object.assign(context, { fillStyle: color, strokeStyle: open ? color : line.color, lineWidth: line.width });
    if (!open) context.fill();
    context.stroke();
  }

  function scatter(context, trace, X, Y, font) {
    if (trace.fillcolor) {
      path(context, trace, X, Y);
      context.fillStyle = trace.fillcolor;
      context.fill();
    } else if (trace.mode === "lines") {
      path(context, trace, X, Y);
      Object.assign(context, { strokeStyle: trace.line.color, lineWidth: trace.line.width });
      context.stroke();
    } else {
      if (trace.text) {
        Object.assign(context, { font: `${trace.textfont.size}px ${font}`, fillStyle: trace.textfont.color });
      }
      trace.x.forEach((x, i) => {
        if (x === null) return;
        if (trace.text) context.fillText(trace.text[i], X(x), Y(trace.y[i]) + 3);
        else marker(context, trace.marker, X(x), Y(trace.y[i]));
      });
    }
  }

  // The canvas hides Plotly's traces by covering them: restyling them would repaint the SVG.
  function backdrop(context, layout, xaxis, yaxis, X, Y) {
    context.fillStyle = layout.plot_bgcolor;
    context.fillRect(0, 0, layout.width, layout.height);
    context.fillStyle = xaxis.gridcolor ?? "transparent";
    for (const { x } of xaxis.showgrid ? xaxis._vals : []) context.fillRect(Math.floor(X(x)), 0, 1, layout.height);
    for (const { x } of yaxis.showgrid ? yaxis._vals : []) context.fillRect(0, Math.floor(Y(x)), layout.width, 1);
  }

  explorer.paint = (id, traces, bytes) => {
    const plot = document.querySelector(`#${id} .js-plotly-plot`);
    const layout = plot?._fullLayout; // private to plotly.js, hence its pinned version
    if (!layout?.meta) return;
    let canvas = plot.querySelector("canvas.live");
    if (!canvas) {
      canvas = Object.assign(document.createElement("canvas"), { className: "live" });
      plot.querySelector(".main-svg").after(canvas); // above the axes, below the legend
    }
    const [width, height] = [layout.width, layout.height].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      // Whole device pixels, so that the browser need not rescale the canvas.
      canvas.style.width = `${width / devicePixelRatio}px`;
      canvas.style.height = `${height / devicePixelRatio}px`;
    }
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { textAlign: "center", miterLimit: 2 });
    const axis = (name) => layout[`${name[0]}axis${name.slice(1)}`];
    for (const group of Map.groupBy(traces, (trace) => trace.xaxis).values()) {
      const [xaxis, yaxis] = [group[0].xaxis ?? "x", group[0].yaxis ?? "y"].map(axis);
      const [X, Y] = [xaxis, yaxis].map(({ _offset, _b, _m }) => (v) => _offset + _b + _m * v);
      context.save();
      context.beginPath();
      context.rect(...[xaxis._offset, yaxis._offset, xaxis._length, yaxis._length].map(Math.round));
      context.clip();
      backdrop(context, layout, xaxis, yaxis, X, Y);
      for (const trace of group) {
        if (trace.image) image(context, trace, bytes, X, Y);
        else scatter(context, trace, X, Y, layout.font.family);
      }
      context.restore();
    }
    canvas.classList.add("shown");
  };

  explorer.uncover = () => {
    for (const canvas of document.querySelectorAll("canvas.live")) canvas.classList.remove("shown");
  };
})();
