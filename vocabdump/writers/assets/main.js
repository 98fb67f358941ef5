// The state of the page, and the controls that change it.

function start(payload) {
  const tokens = new Tokens(payload);
  const query = byId("query");
  const boxes = {
    added: (row) => tokens.isAdded(row),
    special: (row) => tokens.special(row),
    undecodable: (row) => tokens.isUndecodable(row),
  };
  const state = { order: null, picked: null, selected: null };
  const table = new Table(tokens, select);

  function select(row) {
    state.selected = row;
    if (table.rows[table.selected] !== row) {
      table.selected = table.rows.indexOf(row);
      table.draw();
    }
    showDetail(tokens, row, select);
  }

  function update() {
    const tests = Object.keys(boxes).filter((name) => byId(name).checked).map((name) => boxes[name]);
    if (state.picked) tests.push(state.picked.test);
    const rows = tokens.select(query.value, byId("field").value, tests, state.order);
    table.show(rows, state.selected);
    const order = state.order ?? (query.value ? null : { by: "id" });
    for (const by of ["id", "length"]) byId(`sort-${by}`).dataset.order = order?.by !== by ? "" : order.down ? "down" : "up";
    const part = query.value || tests.length ? `${counted(rows.length)} of ` : "";
    byId("status").textContent = `${part}${counted(tokens.size)} tokens${order || rows.length < 2 ? "" : ", best match first"}`;
  }

  function pick(filter, pressed) {
    state.picked = filter === state.picked ? null : filter;
    document.querySelector('.charts [aria-pressed="true"]')?.setAttribute("aria-pressed", "false");
    if (state.picked) pressed.ariaPressed = "true";
    Object.assign(byId("picked"), { hidden: !state.picked, textContent: state.picked?.label ?? "" });
    update();
  }

  // A heading sorts one way, then the other, and then not at all.
  function sort(by) {
    const firstDown = by === "length" || !query.value;
    if (state.order?.by !== by) state.order = { by, down: firstDown };
    else state.order = state.order.down === firstDown && (by === "length" || query.value) ? { by, down: !firstDown } : null;
    update();
  }

  // While an input method composes, the box holds pinyin and not yet the query.
  query.addEventListener("input", (event) => event.isComposing || update());
  query.addEventListener("compositionend", update);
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
  for (const name of ["field", ...Object.keys(boxes)]) byId(name).addEventListener("change", update);
  for (const by of ["id", "length"]) byId(`sort-${by}`).addEventListener("click", () => sort(by));
  byId("picked").addEventListener("click", () => pick(null));
  byId("reset").addEventListener("click", () => {
    query.value = "";
    for (const name of Object.keys(boxes)) byId(name).checked = false;
    pick(null);
    query.focus();
  });

  const [added, special, undecodable] = Object.values(boxes).map((test) => counted(tokens.count(test)));
  byId("summary").textContent =
    `${counted(tokens.size)} tokens · ${tokens.spelling} · ${added} added (${special} special) · ${undecodable} undecodable`;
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
