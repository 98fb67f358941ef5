// The overview. Each bar and each cell is a button for a filter, which a key names in the state.

const COLOURS = ["#3b7dd8", "#8792a2", "#d6495f", "#2f9e77", "#9268d6", "#c99a12", "#1fa2b8"];
const OTHER_COLOUR = "#a58a73";
const FRAGMENT_COLOUR = "#e8711a";
const LENGTH_BINS = 16;
const STRIP_BINS = 48;
const CHARTS = ["bar", "length", "cell"];

// Group the tokens into the main scripts, all other scripts, and the fragments.
function groupsOf(tokens) {
  const ranked = tokens.scriptTotals().map(([name]) => name);
  const groups = ranked.slice(0, COLOURS.length).map((name, place) => {
    return { label: name, colour: COLOURS[place], test: tokens.withScript([name]) };
  });
  const rest = ranked.slice(COLOURS.length);
  if (rest.length) {
    const label = rest.length > 1 ? `${rest.length} others` : rest[0];
    groups.push({ label, colour: OTHER_COLOUR, test: tokens.withScript(rest) });
  }
  groups.push({ label: "Fragments", colour: FRAGMENT_COLOUR, test: (row) => tokens.isFragment(row) });
  return groups;
}

function fill(side, count, greatest) {
  const made = element("span", "fill");
  made.style[side] = count ? `${(100 * count) / greatest}%` : "0";
  made.hidden = !count;
  return made;
}

class Charts {
  constructor(tokens, onPick) {
    this.tokens = tokens;
    this.onPick = onPick;
    this.groups = groupsOf(tokens);
    // Each cell covers as many tokens as the next, so that gaps in the ids take no room.
    const bins = Math.min(STRIP_BINS, tokens.size);
    this.edges = Array.from({ length: bins + 1 }, (_, bin) => Math.round((bin * tokens.size) / bins));
    this.byKey = { bar: new Map(), length: new Map(), cell: new Map() };
    for (const group of this.groups) this.addGroup(group);
    for (let length = 1; length <= LENGTH_BINS; length++) this.addLength(length);
  }

  addGroup(group) {
    this.byKey.bar.set(group.label, group);
    for (let bin = 0; bin + 1 < this.edges.length; bin++) {
      const start = this.edges[bin];
      const stop = this.edges[bin + 1];
      this.byKey.cell.set(`${group.label}-${bin}`, {
        label: `${group.label}, ids ${this.tokens.id(start)}–${this.tokens.id(stop - 1)}`,
        colour: group.colour,
        test: (row) => row >= start && row < stop && group.test(row),
      });
    }
  }

  addLength(length) {
    const name = length === LENGTH_BINS ? `${length}+` : `${length}`;
    const test = (row) => Math.min(this.tokens.lengths[row], LENGTH_BINS) === length;
    this.byKey.length.set(`${length}`, { label: `Length ${name}`, name, test });
  }

  // List the filters that a state has picked, at most one from each chart.
  filters(state) {
    const picked = CHARTS.filter((chart) => this.byKey[chart].has(state[chart]));
    return picked.map((chart) => ({ chart, ...this.byKey[chart].get(state[chart]) }));
  }

  showPressed(state) {
    for (const each of document.querySelectorAll(".charts button")) {
      each.ariaPressed = `${state[each.dataset.chart] === each.dataset.key}`;
    }
  }

  draw(state) {
    for (const group of this.groups) {
      const inBin = (stop, bin) => this.tokens.count(group.test, this.edges[bin], stop);
      group.counts = this.edges.slice(1).map(inBin);
      group.total = group.counts.reduce((sum, count) => sum + count);
    }
    byId("scripts").append(...this.scriptBars());
    byId("lengths").append(...this.lengthColumns());
    byId("strip").append(...this.groups.map((group) => this.lane(group)), this.axis());
    document.querySelectorAll("[role=toolbar]").forEach(arrowKeys);
    this.showPressed(state);
  }

  button(className, chart, key, count, ...children) {
    const filter = this.byKey[chart].get(key);
    const made = button(className, () => this.onPick(chart, key), ...children);
    made.title = `${filter.label}: ${counted(count)} ${count === 1 ? "token" : "tokens"}`;
    made.ariaLabel = made.title;
    made.disabled = !count;
    Object.assign(made.dataset, { chart, key });
    if (filter.colour) made.style.setProperty("--colour", filter.colour);
    return made;
  }

  scriptBars() {
    const greatest = Math.max(...this.groups.map((group) => group.total));
    return this.groups.map(({ label, total }) => {
      const name = element("span", "name", label);
      const bar = element("span", "", fill("width", total, greatest));
      const share = element("span", "number", `${((100 * total) / this.tokens.size).toFixed(1)}%`);
      return this.button("bar", "bar", label, total, name, bar, share);
    });
  }

  lengthColumns() {
    const counts = new Array(LENGTH_BINS + 1).fill(0);
    for (const length of this.tokens.lengths) counts[Math.min(length, LENGTH_BINS)]++;
    const greatest = Math.max(...counts.slice(1));
    return Array.from(this.byKey.length, ([key, { name }]) => {
      const shaft = element("span", "shaft", fill("height", counts[key], greatest));
      return this.button("column", "length", key, counts[key], shaft, element("span", "", name));
    });
  }

  lane(group) {
    const greatest = Math.max(...group.counts, 1);
    const cells = group.counts.map((count, bin) => {
      const cell = this.button("cell", "cell", `${group.label}-${bin}`, count);
      cell.style.setProperty("--share", `${count ? 14 + (86 * count) / greatest : 0}%`);
      return cell;
    });
    return element("div", "lane", element("span", "name", group.label), ...cells);
  }

  axis() {
    const rows = [0, 0.25, 0.5, 0.75, 1].map((part) => Math.round(part * (this.tokens.size - 1)));
    return element("div", "axis", ...rows.map((row) => element("span", "", `${this.tokens.id(row)}`)));
  }
}

// Make a chart one stop for the Tab key. The arrow keys move within it.
function arrowKeys(chart) {
  const buttons = [...chart.querySelectorAll("button:enabled")];
  const enter = (chosen) => {
    for (const each of buttons) each.tabIndex = each === chosen ? 0 : -1;
  };
  enter(buttons[0]);
  chart.addEventListener("focusin", (event) => enter(event.target));
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || event.altKey || event.metaKey) return; // with those, ← is the browser's Back
    event.preventDefault();
    const changesLane = event.target.matches(".cell") && /Up|Down/.test(event.key);
    const choices = changesLane ? nearestInEachLane(chart, event.target) : buttons;
    choices[choices.indexOf(event.target) + step]?.focus();
  });
}

function nearestInEachLane(chart, cell) {
  const distance = (other) => Math.abs(other.offsetLeft - cell.offsetLeft);
  const nearest = (lane) => {
    const cells = [...lane.querySelectorAll("button:enabled")];
    return cells.sort((a, b) => distance(a) - distance(b))[0];
  };
  return [...chart.children].map(nearest).filter(Boolean);
}
