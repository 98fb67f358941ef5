// The table. Only the rows in view exist as elements.

const ROW_HEIGHT = 30; // page.css has the same number
const TALLEST = 15e6; // browsers cap an element's height; past this, a pixel of scrolling covers more
const SPARE_ROWS = 12;
const CELL_LENGTH = 100;

class Table {
  constructor(tokens, onSelect) {
    this.tokens = tokens;
    this.onSelect = onSelect;
    this.scroller = byId("scroller");
    this.rows = [];
    this.elements = new Map(); // by place
    this.selected = -1; // a place in `rows`
    this.scroller.addEventListener("scroll", () => this.draw(), { passive: true });
    this.scroller.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.onResize()).observe(this.scroller);
  }

  // The overview and the panel take room from the table. A selected row that was in view stays there.
  onResize() {
    if (this.showsSelected) this.reveal();
    this.draw();
  }

  // The selected row stays where it is on the screen, if it is among the new rows and `keepPlace` is set.
  show(rows, found, selectedRow, keepPlace) {
    const offset = this.selected < 0 ? 0 : this.selected * ROW_HEIGHT - this.scroller.scrollTop * this.scale;
    this.rows = rows;
    this.found = found; // the result of the search, or null
    this.selected = selectedRow === null ? -1 : rows.indexOf(selectedRow);
    this.elements.clear();
    this.scroller.hidden = !rows.length;
    byId("empty").hidden = rows.length > 0;
    byId("spacer").style.height = `${Math.min(rows.length * ROW_HEIGHT, TALLEST)}px`;
    this.scroller.scrollTop = keepPlace && this.selected >= 0 ? (this.selected * ROW_HEIGHT - offset) / this.scale : 0;
    if (keepPlace) this.reveal();
    this.draw();
  }

  scrollTo(scrollTop) {
    this.scroller.scrollTop = scrollTop;
    this.draw();
  }

  // Scroll just as far as is needed to see the selected row.
  reveal() {
    if (this.selected < 0) return;
    const { scrollTop, clientHeight } = this.scroller;
    const highest = Math.floor((this.selected * ROW_HEIGHT) / this.scale);
    const lowest = Math.ceil(((this.selected + 1) * ROW_HEIGHT - clientHeight) / this.scale);
    this.scroller.scrollTop = Math.max(Math.min(scrollTop, highest), lowest);
  }

  // Pixels of the whole table for each pixel of scrolling.
  get scale() {
    const [whole, view] = [this.rows.length * ROW_HEIGHT, this.scroller.clientHeight];
    return whole > TALLEST ? (whole - view) / (TALLEST - view) : 1;
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const top = scrollTop * this.scale;
    const first = Math.max(Math.floor(top / ROW_HEIGHT) - SPARE_ROWS, 0);
    const stop = Math.min(Math.ceil((top + clientHeight) / ROW_HEIGHT) + SPARE_ROWS, this.rows.length);
    const kept = new Map();
    for (let place = first; place < stop; place++) {
      const row = this.elements.get(place) ?? this.rowElement(place);
      row.ariaSelected = `${place === this.selected}`;
      kept.set(place, row);
    }
    this.elements = kept;
    this.showsSelected = this.placeInView() !== null;
    byId("rows").style.top = `${scrollTop - top + first * ROW_HEIGHT}px`;
    const [shown, wanted] = [byId("rows").children, [...kept.values()]];
    // Taking a row out and putting it back would end a selection of its text.
    if (shown.length !== wanted.length || wanted.some((row, place) => row !== shown[place])) byId("rows").replaceChildren(...wanted);
    this.scroller.setAttribute("aria-activedescendant", kept.get(this.selected)?.id ?? "");
  }

  rowElement(place) {
    const { tokens } = this;
    const row = this.rows[place];
    const matchedBy = { [BY_ID]: "id", [BY_DISPLAY]: "escapes" }[this.found?.ranks[row]] ?? this.found?.tag;
    const tags = matchedBy ? [element("span", "tag matched", `by ${matchedBy}`)] : [];
    if (tokens.isAdded(row)) tags.push(element("span", "tag", tokens.special(row) ? "special" : "added"));
    if (tokens.isFragment(row)) tags.push(element("span", "tag broken", "fragment"));
    if (tokens.kind(row) !== "normal") tags.push(element("span", "tag plain", tokens.kind(row)));
    const made = element(
      "div",
      "row",
      element("span", "number id", `${tokens.id(row)}`),
      element("span", "text", tokenText(tokens.display(row), CELL_LENGTH)),
      element("span", "key", clipped(tokens.shownKey(row), CELL_LENGTH)),
      element("span", "hex", toHex(tokens.bytes[row].slice(0, CELL_LENGTH))),
      element("span", "number", counted(tokens.lengths[row])),
      element("span", "tags", ...tags),
    );
    const isRepeat = this.found?.pasted.length > 0 && this.rows.indexOf(row) < place;
    Object.assign(made, { id: isRepeat ? `row-${row}-${place}` : `row-${row}`, role: "option", ariaPosInSet: place + 1, ariaSetSize: this.rows.length });
    made.addEventListener("click", () => this.select(place));
    return made;
  }

  unselect() {
    this.selected = -1;
    this.draw();
  }

  // Return the place of the selected row if it can be seen, or else null.
  placeInView() {
    const top = this.scroller.scrollTop * this.scale;
    const isAbove = (this.selected + 1) * ROW_HEIGHT <= top;
    const isBelow = this.selected * ROW_HEIGHT >= top + this.scroller.clientHeight;
    return this.selected < 0 || isAbove || isBelow ? null : this.selected;
  }

  firstInView() {
    return Math.ceil((this.scroller.scrollTop * this.scale) / ROW_HEIGHT);
  }

  // Take the focus, and stay where the user is.
  enter() {
    this.scroller.focus();
    this.select(this.placeInView() ?? this.firstInView());
  }

  select(place, isRepeat = false) {
    if (!this.rows.length) return;
    this.selected = Math.max(Math.min(place, this.rows.length - 1), 0);
    this.onSelect(this.rows[this.selected], isRepeat);
    this.reveal(); // now, since in a narrow window the detail panel has just taken room from the table
    this.draw();
    this.elements.get(this.selected)?.scrollIntoView({ block: "nearest" }); // in a low window, the page scrolls too
  }

  onKey(event) {
    const page = Math.floor(this.scroller.clientHeight / ROW_HEIGHT);
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
    if (!(event.key in steps) || event.altKey) return;
    event.preventDefault();
    const place = this.placeInView();
    const entersTheView = place === null && event.key.startsWith("Arrow");
    const step = entersTheView ? 0 : steps[event.key];
    this.select((place ?? this.firstInView()) + step, event.repeat);
  }
}
