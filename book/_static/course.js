// Figures and formulas that fit a phone, and sliders over precomputed frames. Needs no network.
(() => {
  const SMALLEST_SCALE = 0.65;
  const SMALLEST_TABLE_SCALE = 0.85;
  // The worse a kind of line break, the more glyphs a stretch of formula must have to allow it.
  const GLYPHS = { relation: 14, operator: 16, bracketed: 25, anywhere: 30 };
  const OPENING = ["28", "5B", "7B", "27E8"].map((code) => `.mjx-c${code}`).join();
  const CLOSING = ["29", "5D", "7D", "27E9"].map((code) => `.mjx-c${code}`).join();

  // Every tile shows one panel of the same picture, so a narrow screen can stack them.
  function tiles(count, alt) {
    const row = document.createElement("div");
    row.className = `tiles tiles-${count}`;
    for (let i = 0; i < count; i++) {
      const tile = row.appendChild(new Image());
      tile.className = "dark-light";
      tile.alt = i === 0 ? alt : "";
      if (i > 0) tile.setAttribute("aria-hidden", "true");
      if (count > 1) tile.style.objectPosition = `${(100 * i) / (count - 1)}% 0`;
    }
    return row;
  }

  function show(row, source) {
    for (const tile of row.children) tile.src = source;
  }

  function cutFigure(image) {
    const row = tiles(Number(image.className.match(/panels-(\d)/)[1]), image.alt);
    show(row, image.src);
    (image.closest("a") ?? image).replaceWith(row);
  }

  function connectWidget(widget) {
    const { frames, readouts } = JSON.parse(widget.querySelector("script").textContent);
    const inputs = [...widget.querySelectorAll("input")];
    const row = widget.appendChild(tiles(Number(widget.dataset.panels), widget.dataset.alt));
    const update = () => {
      let frame = 0;
      for (const input of inputs) {
        const names = JSON.parse(input.dataset.names);
        frame = frame * names.length + input.valueAsNumber;
        input.nextElementSibling.textContent = names[input.value];
        input.setAttribute("aria-valuetext", names[input.value]);
      }
      show(row, frames[frame]);
      widget.querySelector(".explore-readout").textContent = readouts[frame];
    };
    widget.addEventListener("input", update);
    // Going back in history restores the sliders without an input event.
    window.addEventListener("pageshow", update);
    update();
  }

  // A browser may break the line beside a formula, which would strand its period or its "-th".
  function keepPunctuation(formula) {
    const { previousSibling, nextSibling } = formula;
    const before = previousSibling?.nodeValue?.match(/[(“]+$/)?.[0] ?? "";
    const after = nextSibling?.nodeValue?.match(/^(-[a-z]+)?[.,;:?!)”]*/)[0] ?? "";
    if (!before && !after) return;
    if (before) previousSibling.data = previousSibling.data.slice(0, -before.length);
    if (after) nextSibling.deleteData(0, after.length);
    const whole = document.createElement("span");
    whole.className = "unbroken";
    formula.replaceWith(whole);
    whole.append(before, formula, after);
  }

  // A name too long for its line should break between its words.
  function allowBreaksInName(name) {
    if (name.textContent.length < 25) return;
    const words = name.textContent.match(/.+?(_|\/|::|$)/g);
    name.replaceChildren(...words.flatMap((word) => [word, document.createElement("wbr")]));
  }

  // Each top-level symbol of a formula, with the kind of line break that could follow it.
  // MathJax puts space 4 around a relation, 3 around a binary operator, and 2 after a comma.
  function symbols(formula) {
    let depth = 0;
    return [...formula.children].map((node) => {
      const base = node.matches("mjx-mo") ? node : node.querySelector(":scope > mjx-mo");
      if (base?.querySelector(OPENING)) depth++;
      if (base?.querySelector(CLOSING)) depth--;
      const space = node.nextElementSibling?.getAttribute("space");
      const isInfix = base && space >= 3 && node.getAttribute("space") === space;
      let kind = "anywhere";
      if (isInfix || (space && base?.querySelector(".mjx-c2C"))) {
        kind = depth > 0 ? "bracketed" : space >= 4 ? "relation" : "operator";
      }
      return { node, kind, glyphs: node.querySelectorAll("mjx-c").length };
    });
  }

  // The symbols after which a line may end. Counting glyphs also works inside a closed fold.
  function breakpoints(stretch, [kind, ...worse]) {
    if (!kind || stretch.reduce((sum, { glyphs }) => sum + glyphs, 0) <= GLYPHS[kind]) return [];
    const found = [];
    let start = 0;
    stretch.forEach((symbol, i) => {
      const isLast = i === stretch.length - 1;
      if (symbol.kind !== kind && !isLast) return;
      found.push(...breakpoints(stretch.slice(start, i + 1), worse));
      if (!isLast) found.push(symbol.node);
      start = i + 1;
    });
    return found;
  }

  // MathJax 3 breaks no lines. Let a long formula run on with the text, and break as TeX would.
  function allowBreaks(formula) {
    for (const node of breakpoints(symbols(formula), Object.keys(GLYPHS))) {
      const next = node.nextElementSibling;
      node.setAttribute("rspace", next.getAttribute("space") ?? 0); // not at the next line's start
      next.removeAttribute("space");
      node.after(Object.assign(document.createElement("span"), { className: "math-break" }));
      formula.closest("span.math").classList.add("runs-on");
    }
  }

  // Half of a displayed formula can read as a whole, wrong one: shrink it, or say that it goes on.
  function fitFormula(display) {
    const formula = display.querySelector("mjx-math");
    const room = formula?.parentElement.clientWidth;
    if (!room) return;
    const width = formula.offsetWidth / Number(display.dataset.scale ?? 1);
    const scale = Math.max(SMALLEST_SCALE, Math.min(1, (room - 6) / width));
    // Rounding changes the width a little each time, and must not keep the formula moving.
    if (Math.abs(scale - Number(display.dataset.scale ?? 1)) > 0.01) {
      display.dataset.scale = scale;
      formula.style.fontSize = `${100 * scale}%`;
    }
    display.classList.toggle("scrolls", scale * width > room);
  }

  // The same for a table, where a clipped exponent reads as another number.
  function fitTable(box) {
    const table = box.querySelector("table");
    if (!box.clientWidth) return;
    table.style.zoom = "";
    const scale = box.clientWidth / box.scrollWidth;
    if (scale < 1) table.style.zoom = Math.max(SMALLEST_TABLE_SCALE, scale - 0.02);
    box.classList.toggle("scrolls", box.scrollWidth > box.clientWidth + 1);
  }

  function keepFitted(selector, fit) {
    // A resize must not be answered within the observer's own turn, or it reports a loop.
    const sizes = new ResizeObserver((changes) =>
      requestAnimationFrame(() => changes.forEach((change) => fit(change.target))),
    );
    document.querySelectorAll(selector).forEach((box) => sizes.observe(box));
  }

  // A search result should quote a page's text, not its lists of contents.
  function mendSearch() {
    if (typeof Search === "undefined") return;
    const { htmlToText } = Search;
    Search.htmlToText = (html, anchor) => {
      const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
      return htmlToText(`<div role="main">${article.outerHTML}</div>`, anchor);
    };
    // A site opened from disk may not fetch its pages at all.
    if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
  }

  // On a phone the list of contents would stay open, over the section that was just chosen.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("a[href^='#']")) target.closest("dialog")?.close();
  });

  window.addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    document.querySelectorAll("span.math mjx-math").forEach(allowBreaks);
    await document.fonts.ready;
    keepFitted("div.math", fitFormula);
    keepFitted(".pst-scrollable-table-container", fitTable);
  });

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll("span.math").forEach(keepPunctuation);
    document.querySelectorAll("code.literal span.pre").forEach(allowBreaksInName);
    for (const link of document.querySelectorAll("article a.reference")) {
      if (/^\w+ [\d.]+$/.test(link.textContent)) link.classList.add("unbroken"); // "Chapter 3"
    }
    document.querySelectorAll("img[class*='panels-']").forEach(cutFigure);
    document.querySelectorAll(".explore").forEach(connectWidget);
    mendSearch();
  });
})();
