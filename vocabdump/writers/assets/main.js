// The controls. Each changes the state, and the page is then drawn from the state alone.

// The id of the control for each part of the state.
const CONTROLS = {
  in: "field",
  fold: "fold",
  script: "script",
  added: "added",
  special: "special",
  fragments: "undecodable",
};
const SORTS = ["", "id", "-id", "length", "-length"];
const SCROLL_REST = 150; // milliseconds
const READING_TIME = 800; // milliseconds without a key, after which the user has stayed on a search

class Page {
  constructor(tokens) {
    this.tokens = tokens;
    this.search = new Search(tokens);
    this.charts = new Charts(tokens, (chart, key) => this.pick(chart, key));
    this.table = new Table(tokens, (row, isRepeat) => this.select(row, isRepeat));
    this.boxes = {
      added: (row) => tokens.isAdded(row),
      special: (row) => tokens.special(row),
      fragments: (row) => tokens.isFragment(row),
    };
    this.fillHeader();
    this.listenToSearchBox();
    this.listenToScrolling();
    this.listenToControls();
    this.restore();
    addEventListener("popstate", () => this.restore());
    // The first rows do not wait for the charts.
    requestAnimationFrame(() => setTimeout(() => this.charts.draw(this.state)));
  }

  fillHeader() {
    const { tokens } = this;
    const [added, special, fragments] = Object.values(this.boxes).map((test) => tokens.count(test));
    byId("summary").textContent = [
      `${counted(tokens.size)} tokens`,
      tokens.spelling,
      `${counted(added)} added (${counted(special)} special)`,
      `${counted(fragments)} fragments`,
    ].join(", ");
    byId("words").prepend(...Object.values(KINDS).map((kind) => explanation(tokens, kind)));
    for (const [name, count] of tokens.scriptTotals().sort(([a], [b]) => a.localeCompare(b))) {
      byId("script").append(new Option(`${name} (${counted(count)})`, name));
    }
  }

  listenToSearchBox() {
    const query = byId("query");
    let lastTyped = 0;
    const onTyped = (event) => {
      // Back leads to each search that the user stayed on or replaced, and not through each of its letters.
      const [before, now] = [this.state.q, query.value];
      const isNextLetter = now.startsWith(before) || [...before].slice(0, -1).join("") === now;
      const isSameSearch = isNextLetter && (!before || event.timeStamp - lastTyped < READING_TIME);
      const isNewStep = !this.beforeTyping || !isSameSearch;
      // A letter that replaces the same text starts a new search, whose step begins with its next letter.
      lastTyped = now === before && event.inputType === "insertText" ? -Infinity : event.timeStamp;
      this.beforeTyping ??= { ...this.state };
      // A new query drops the selection. Erasing the query shows that token among its neighbours.
      const id = now ? "" : this.beforeTyping.id;
      this.change({ q: now, once: "", id, chip: "" }, { isNewStep, keepPlace: !now });
    };
    const finish = () => (this.beforeTyping = null);
    query.addEventListener("blur", finish);
    // While an input method composes, the box contains pinyin and not yet the query.
    query.addEventListener("input", (event) => event.isComposing || onTyped(event));
    query.addEventListener("compositionend", onTyped);
    query.addEventListener("keydown", (event) => {
      const isComposing = event.isComposing || event.keyCode === 229;
      if (isComposing || !["ArrowDown", "Enter", "Escape"].includes(event.key)) return;
      finish();
      if (event.key === "Escape") return;
      event.preventDefault();
      this.table.enter();
    });
    document.addEventListener("keydown", (event) => {
      if (event.target === query || event.ctrlKey || event.metaKey) return;
      if (event.key === "Escape") this.select(null);
      if (event.key !== "/") return;
      event.preventDefault();
      query.focus();
      query.select();
    });
  }

  // Browsers limit how often the address may change, so it waits until scrolling rests.
  listenToScrolling() {
    let timer;
    byId("scroller").addEventListener("scroll", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.save(), SCROLL_REST);
    });
    byId("scroller").addEventListener("keyup", () => this.save());
    addEventListener("beforeunload", () => this.save());
  }

  listenToControls() {
    for (const [name, id] of Object.entries(CONTROLS)) {
      const control = byId(id);
      control.addEventListener("change", () => {
        const isEmptyBox = control.type === "checkbox" && !control.checked;
        const once = name === "in" ? "" : this.state.once;
        this.change({ [name]: isEmptyBox ? "" : control.value, once });
      });
    }
    for (const by of ["id", "length"]) {
      byId(`sort-${by}`).addEventListener("click", () => this.sort(by));
    }
    for (const id of ["reset", "show-all"]) {
      byId(id).addEventListener("click", () => {
        this.change({ ...DEFAULTS, id: this.state.id });
        byId("query").focus();
      });
    }
    byId("take").append(
      copyButton("Copy ids", () => idList(this.tokens, this.table.rows)),
      downloadButton("Download JSON", () => jsonOf(this.tokens, this.table.rows)),
    );
  }

  // Take the state from the address, where anyone may have edited it.
  restore() {
    this.state = readAddress();
    for (const name of ["in", "script"]) {
      const values = Array.from(byId(CONTROLS[name]).options, (option) => option.value);
      if (!values.includes(this.state[name])) this.state[name] = DEFAULTS[name];
    }
    if (!Object.hasOwn(READINGS, this.state.once)) this.state.once = "";
    if (!SORTS.includes(this.state.sort)) this.state.sort = "";
    this.beforeTyping = null; // the state before the search that is being typed, if one is
    this.draw(true);
    if (history.state) this.table.scrollTo(history.state.scrollTop);
  }

  save(isNewStep = false) {
    writeAddress(this.state, byId("scroller").scrollTop, isNewStep);
  }

  change(changes, { isNewStep = true, keepPlace = true } = {}) {
    if (isNewStep) this.save();
    Object.assign(this.state, changes);
    this.draw(keepPlace);
    this.save(isNewStep);
  }

  // A second click on a bar or a cell removes its filter.
  pick(chart, key) {
    this.change({ [chart]: this.state[chart] === key ? "" : key });
  }

  // A heading sorts one way, then the other, and then not at all.
  sort(by) {
    let cycle = ["", "-length", "length"];
    if (by === "id") cycle = this.state.q ? ["", "id", "-id"] : ["", "-id"];
    const place = Math.max(cycle.indexOf(this.state.sort), 0);
    this.change({ sort: cycle[(place + 1) % cycle.length] }, { keepPlace: false });
  }

  // While a key is held down, the address waits.
  select(row, isRepeat = false) {
    this.state.id = row === null ? "" : `${this.tokens.id(row)}`;
    this.state.chip = "";
    if (!isRepeat) this.save();
    if (row === null) this.table.unselect();
    this.showToken(row);
    if (row !== null) byId("detail").scrollIntoView({ block: "nearest" });
  }

  // A chip in the panel shows another token. The table stays as it is, and a button leads back.
  showToken(selected) {
    const follow = (other) => {
      this.state.chip = other === selected ? "" : `${this.tokens.id(other)}`;
      this.save(true);
      this.showToken(selected);
    };
    const chip = selected !== null && this.state.chip ? this.tokens.rowOf(Number(this.state.chip)) : null;
    showDetail(this.tokens, chip ?? selected, follow, () => this.select(null), selected);
  }

  draw(keepPlace) {
    const { state, tokens } = this;
    const picked = this.charts.filters(state);
    const tests = picked.map((filter) => filter.test);
    for (const [name, test] of Object.entries(this.boxes)) {
      if (state[name]) tests.push(test);
    }
    if (state.script) tests.push(tokens.withScript([state.script]));
    const isLeft = (row) => tests.every((test) => test(row));
    const found = state.q ? this.search.run(state.q, state.once || state.in, Boolean(state.fold), isLeft) : null;
    let rows = tokens.select(found ? (row) => found.ranks[row] : isLeft, found?.ranks, state.sort);
    // A pasted list stays as it is, with its repeats, unless the user sorts it.
    const pasted = new Set(state.sort ? [] : found?.pasted);
    if (pasted.size) rows = [...found.pasted, ...rows.filter((row) => !pasted.has(row))];

    const isFiltered = Boolean(found) || tests.length > 0;
    this.drawControls(picked, isFiltered);
    this.drawStatus(rows.length, isFiltered, pasted.size ? "in your order" : "best match first");
    this.drawReadings(found, tests.length > 0);
    // A selected token that is filtered out is only hidden. It comes back with its row.
    const selected = state.id ? tokens.rowOf(Number(state.id)) : null;
    this.showToken(rows.includes(selected) ? selected : null);
    this.table.show(rows, found, selected, keepPlace);
  }

  drawControls(picked, isFiltered) {
    const { state } = this;
    if (byId("query").value !== state.q) byId("query").value = state.q;
    for (const [name, id] of Object.entries(CONTROLS)) {
      if (byId(id).type === "checkbox") byId(id).checked = Boolean(state[name]);
      else byId(id).value = state[name];
    }
    const chips = picked.map((filter) => {
      const remove = () => {
        this.change({ [filter.chart]: "" });
        byId("query").focus(); // the button is gone
      };
      const chip = button("", remove, filter.label);
      chip.title = "Remove this filter";
      return chip;
    });
    byId("picked").replaceChildren(...chips);
    byId("show-all").hidden = !isFiltered;
    this.charts.showPressed(state);

    const sort = state.sort || (state.q ? "" : "id");
    for (const by of ["id", "length"]) {
      byId(`sort-${by}`).dataset.order = { [by]: "up", [`-${by}`]: "down" }[sort] ?? "";
    }
  }

  drawStatus(shown, isFiltered, order) {
    let status = `${counted(this.tokens.size)} tokens`;
    if (isFiltered) status = `${counted(shown)} of ${status}`;
    if (this.state.q && !this.state.sort && shown > 1) status += `, ${order}`;
    byId("status").textContent = status;
    for (const action of byId("take").children) action.disabled = shown === 0;
  }

  // Say how the query was read, if not as it is, and offer the other readings that have matches.
  drawReadings(found, hasFilters) {
    const which = hasFilters ? "With these filters, no token" : "No token";
    const sentences = [...(found?.remarks ?? [])];
    if (found?.how) sentences.unshift(`${which} contains this text, so it was read ${found.how}.`);
    if (found && this.state.once) sentences.unshift(`This search is read ${READINGS[this.state.once]}.`);
    byId("reading").textContent = sentences.join(" ");
    byId("reading").hidden = !sentences.length;
    const isBadHex = found && (this.state.once || this.state.in) === "hex" && !fromHex(this.state.q);
    byId("advice").textContent = isBadHex
      ? "Hex needs pairs of the digits 0-9 and a-f, one pair for each byte, as in e4 bd."
      : "Your text may be several tokens. Try a shorter part of it, or fewer filters.";
    const offer = ({ how, count, state }) => {
      const choose = () => {
        this.change({ ...state, id: "", chip: "" }, { keepPlace: false });
        byId("query").focus(); // the button is gone
      };
      return button("action", choose, `Read it ${how}: ${counted(count)} ${count === 1 ? "token" : "tokens"}`);
    };
    byId("offers").replaceChildren(...(found?.offers ?? []).map(offer));
  }
}

document.documentElement.dataset.theme = recall("theme") ?? "";
byId("theme").addEventListener("click", switchTheme);
const overview = byId("overview");
overview.open = recall("overview") !== "closed" && !matchMedia("(max-width: 900px), (max-height: 680px)").matches;
overview.firstElementChild.addEventListener("click", () => remember("overview", overview.open ? "closed" : "open"));

unpack(byId("data").textContent).then(
  (payload) => new Page(new Tokens(payload)),
  (error) => {
    const advice = "Use a current browser, or write the file again.";
    byId("status").textContent = `The tokens cannot be unpacked (${error.message}). ${advice}`;
  },
);
