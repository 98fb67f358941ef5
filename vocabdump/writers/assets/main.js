// The state of the page, and the controls that change it.

function start(payload) {
  const tokens = new Tokens(payload);
  const query = byId("query");
  const boxes = {
    added: (row) => tokens.isAdded(row),
    special: (row) => tokens.special(row),
    undecodable: (row) => tokens.isUndecodable(row),
  };
  const state = { order: null, selected: null };
  const picked = new Map(); // at most one filter from each chart
  const table = new Table(tokens, select);

  function select(row) {
    state.selected = row;
    if (row === null) table.selected = -1;
    showDetail(tokens, row, follow, () => select(null));
    if (row !== null) byId("detail").scrollIntoView({ block: "nearest" });
    table.draw();
  }

  // A chip shows another token. The table stays as it is, and a button leads back.
  function follow(row) {
    showDetail(tokens, row, follow, () => select(null), state.selected);
  }

  function update(keepPlace = true) {
    const tests = Object.keys(boxes).filter((name) => byId(name).checked).map((name) => boxes[name]);
    if (byId("script").value) tests.push(tokens.holding([byId("script").value]));
    tests.push(...Array.from(picked.values(), (filter) => filter.test));
    const ranks = query.value ? tokens.ranks(query.value, byId("field").value, byId("fold").checked) : null;
    const rows = tokens.select(ranks, tests, state.order);
    table.show(rows, ranks, state.selected, keepPlace);
    if (table.selected < 0 && state.selected !== null) select(null);
    const order = state.order ?? (query.value ? null : { by: "id" });
    for (const by of ["id", "length"]) byId(`sort-${by}`).dataset.order = order?.by !== by ? "" : order.down ? "down" : "up";
    const part = query.value || tests.length ? `${counted(rows.length)} of ` : "";
    byId("status").textContent = `${part}${counted(tokens.size)} tokens${order || rows.length < 2 ? "" : ", best match first"}`;
  }

  // A second click takes a filter away.
  function pick(filter, pressed) {
    const chart = pressed.closest("[role=toolbar]");
    chart.querySelector('[aria-pressed="true"]')?.setAttribute("aria-pressed", "false");
    if (picked.get(chart)?.pressed === pressed) picked.delete(chart);
    else picked.set(chart, { ...filter, pressed });
    pressed.setAttribute("aria-pressed", picked.has(chart));
    const chip = (each) => Object.assign(button("", () => pick(each, each.pressed), each.label), { title: "Remove this filter" });
    byId("picked").replaceChildren(...Array.from(picked.values(), chip));
    update();
  }

  // A heading sorts one way, then the other, and then not at all.
  function sort(by) {
    const firstDown = by === "length" || !query.value;
    if (state.order?.by !== by) state.order = { by, down: firstDown };
    else state.order = state.order.down === firstDown && (by === "length" || query.value) ? { by, down: !firstDown } : null;
    update(false);
  }

  // While an input method composes, the box holds pinyin and not yet the query.
  query.addEventListener("input", (event) => event.isComposing || update(!query.value));
  query.addEventListener("compositionend", () => update(!query.value));
  query.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === 229 || !["ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    table.scroller.focus();
    table.select(0);
  });
  document.addEventListener("keydown", (event) => {
    if (event.target === query || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") select(null);
    if (event.key !== "/") return;
    event.preventDefault();
    query.focus();
    query.select();
  });
  for (const name of ["field", "fold", "script", ...Object.keys(boxes)]) byId(name).addEventListener("change", () => update());
  for (const by of ["id", "length"]) byId(`sort-${by}`).addEventListener("click", () => sort(by));
  byId("reset").addEventListener("click", () => {
    query.value = "";
    [byId("field").value, byId("script").value] = ["any", ""];
    for (const name of ["fold", ...Object.keys(boxes)]) byId(name).checked = false;
    for (const filter of [...picked.values()]) pick(filter, filter.pressed);
    update();
    query.focus();
  });

  const [added, special, undecodable] = Object.values(boxes).map((test) => counted(tokens.count(test)));
  byId("summary").textContent =
    `${counted(tokens.size)} tokens · ${tokens.spelling} · ${added} added (${special} special) · ${undecodable} undecodable`;
  const byName = tokens.scriptTotals().sort(([a], [b]) => a.localeCompare(b));
  byId("script").append(...byName.map(([name, count]) => new Option(`${name} (${counted(count)})`, name)));
  select(null);
  update();
  requestAnimationFrame(() => setTimeout(drawCharts, 0, tokens, pick)); // the first rows do not wait for them
}

byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
if (matchMedia("(max-width: 900px), (max-height: 680px)").matches) byId("overview").open = false;

unpack(byId("data").textContent).then(start, (error) => {
  byId("status").textContent = `The tokens cannot be unpacked (${error.message}). Use a current browser, or write the file again.`;
});
