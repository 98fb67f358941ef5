// The overview. Each bar and cell is a button that hands a {label, test} filter, and itself, to `pick`.

const COLOURS = ["#3b7dd8", "#8792a2", "#d6495f", "#2f9e77", "#9268d6", "#c99a12", "#1fa2b8"];
const OTHER_COLOUR = "#a58a73";
const FRAGMENT_COLOUR = "#e8711a";
const LENGTH_BINS = 16;
const STRIP_BINS = 48;

// The main scripts, the rest together, and the fragments.
function groupsOf(tokens) {
  const ranked = tokens.scriptTotals().map(([name]) => name);
  const holding = (label, scripts, colour) => ({ label, colour, test: tokens.holding(scripts) });
  const groups = ranked.slice(0, COLOURS.length).map((name, place) => holding(name, [name], COLOURS[place]));
  const rest = ranked.slice(COLOURS.length);
  if (rest.length) groups.push(holding(rest.length > 1 ? `${rest.length} others` : rest[0], rest, OTHER_COLOUR));
  const isFragment = (row) => tokens.isUndecodable(row);
  return [...groups, { label: "Fragments", colour: FRAGMENT_COLOUR, test: isFragment }];
}

function filterButton(className, filter, count, pick, ...children) {
  const made = button(className, () => pick(filter, made), ...children);
  made.title = made.ariaLabel = `${filter.label}: ${counted(count)} token${count === 1 ? "" : "s"}`;
  made.disabled = !count;
  made.ariaPressed = "false";
  if (filter.colour) made.style.setProperty("--colour", filter.colour);
  return made;
}

function fill(side, count, greatest) {
  const made = element("span", "fill");
  made.style[side] = count ? `${(100 * count) / greatest}%` : "0";
  made.hidden = !count;
  return made;
}

function scriptBars(groups, size, pick) {
  const greatest = Math.max(...groups.map((group) => group.total));
  return groups.map((group) => {
    const share = element("span", "number", `${((100 * group.total) / size).toFixed(1)}%`);
    const bar = element("span", "", fill("width", group.total, greatest));
    return filterButton("bar", group, group.total, pick, element("span", "name", group.label), bar, share);
  });
}

function lengthColumns(tokens, pick) {
  const binOf = (row) => Math.min(tokens.lengths[row], LENGTH_BINS);
  const counts = new Array(LENGTH_BINS + 1).fill(0);
  for (let row = 0; row < tokens.size; row++) counts[binOf(row)]++;
  const greatest = Math.max(...counts.slice(1));
  return [...counts.keys()].slice(1).map((length) => {
    const name = length === LENGTH_BINS ? `${length}+` : `${length}`;
    const filter = { label: `Length ${name}`, test: (row) => binOf(row) === length };
    const column = element("span", "shaft", fill("height", counts[length], greatest));
    return filterButton("column", filter, counts[length], pick, column, element("span", "", name));
  });
}

// Each cell covers as many tokens as the next, so that gaps in the ids take no room.
function stripLanes(tokens, groups, edges, pick) {
  const lanes = groups.map((group) => {
    const greatest = Math.max(...group.counts, 1);
    const cells = group.counts.map((count, bin) => {
      const [start, stop] = edges.slice(bin, bin + 2);
      const label = `${group.label}, ids ${tokens.id(start)}–${tokens.id(stop - 1)}`;
      const test = (row) => row >= start && row < stop && group.test(row);
      const cell = filterButton("cell", { label, test, colour: group.colour }, count, pick);
      cell.style.setProperty("--share", `${count ? 14 + (86 * count) / greatest : 0}%`);
      return cell;
    });
    return element("div", "lane", element("span", "name", group.label), ...cells);
  });
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((part) => tokens.id(Math.round(part * (tokens.size - 1))));
  return [...lanes, element("div", "axis", ...ticks.map((id) => element("span", "", `${id}`)))];
}

// A chart is one stop for the Tab key, and the arrow keys move within it.
function arrowKeys(chart) {
  const buttons = [...chart.querySelectorAll("button:enabled")];
  const enter = (chosen) => buttons.forEach((each) => (each.tabIndex = each === chosen ? 0 : -1));
  enter(buttons[0]);
  chart.addEventListener("focusin", (event) => enter(event.target));
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    let choices = buttons;
    if (event.target.matches(".cell") && /Up|Down/.test(event.key)) {
      const distance = (cell) => Math.abs(cell.offsetLeft - event.target.offsetLeft);
      const nearest = (lane) => [...lane.querySelectorAll("button:enabled")].sort((a, b) => distance(a) - distance(b))[0];
      choices = [...chart.children].map(nearest).filter(Boolean);
    }
    choices[choices.indexOf(event.target) + step]?.focus();
  });
}

function drawCharts(tokens, pick) {
  const bins = Math.min(STRIP_BINS, tokens.size);
  const edges = Array.from({ length: bins + 1 }, (_, bin) => Math.round((bin * tokens.size) / bins));
  const groups = groupsOf(tokens);
  for (const group of groups) {
    group.counts = edges.slice(1).map((stop, bin) => tokens.count(group.test, edges[bin], stop));
    group.total = group.counts.reduce((sum, count) => sum + count);
  }
  byId("scripts").append(...scriptBars(groups, tokens.size, pick));
  byId("lengths").append(...lengthColumns(tokens, pick));
  byId("strip").append(...stripLanes(tokens, groups, edges, pick));
  document.querySelectorAll("[role=toolbar]").forEach(arrowKeys);
}
