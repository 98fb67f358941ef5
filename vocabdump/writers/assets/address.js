// The state of the page lives in its address, so that it survives Reload and Back, and can be sent.

// Every value is a string. A box that is checked has "1".
const DEFAULTS = {
  q: "",
  in: "any",
  once: "", // takes the place of `in` for this query only, after the user has accepted an offer
  fold: "",
  script: "",
  added: "",
  special: "",
  fragments: "",
  bar: "", // these three are the filters of the three charts
  length: "",
  cell: "",
  sort: "",
  id: "", // of the selected token
  chip: "", // the id of the token in the panel, if a chip led from the selected token to it
};

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = {};
  for (const [name, value] of Object.entries(DEFAULTS)) state[name] = given.get(name) ?? value;
  return state;
}

// With `isNewStep`, the Back button leads to the state before this one.
// The table's scroll position is kept with the step, and not in the address.
function writeAddress(state, scrollTop, isNewStep) {
  const changed = Object.entries(state).filter(([name, value]) => value !== DEFAULTS[name]);
  const address = new URL(location.href);
  address.hash = new URLSearchParams(changed).toString();
  const isSame = address.href === location.href;
  if (isNewStep && !isSame) history.pushState({ scrollTop }, "", address);
  else if (!isSame || scrollTop !== history.state?.scrollTop) history.replaceState({ scrollTop }, "", address);
}

// The theme and the overview are the reader's own choices, so the browser keeps them, and not the address.
// Some browsers give a local file no storage. A choice then lasts until the page is closed.
function recall(choice) {
  try {
    return localStorage.getItem(`vocabdump-${choice}`);
  } catch {
    return null;
  }
}

function remember(choice, value) {
  try {
    localStorage.setItem(`vocabdump-${choice}`, value);
  } catch {
    // See above.
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = dataset.theme ? dataset.theme === "dark" : systemIsDark;
  dataset.theme = isDark ? "light" : "dark";
  remember("theme", dataset.theme);
}
