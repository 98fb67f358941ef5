// The selected token: its record, its characters and, for a fragment, what it can be a piece of.

const DETAIL_LENGTH = 256;
const CUTS = {
  cut_start: "It starts inside a character, and needs a token before it.",
  cut_end: "It ends inside a character, and needs a token after it.",
  cut_both: "It starts and ends inside a character.",
  invalid: "Its bytes occur in no valid text.",
};

function codePoint(piece) {
  if (piece.startsWith("\\x")) return `byte ${piece.slice(2).toUpperCase()}`;
  const escaped = { "\\\\": 92, "\\n": 10, "\\r": 13, "\\t": 9 }[piece] ?? parseInt(piece.slice(2), 16);
  const point = piece[0] === "\\" ? escaped : piece.codePointAt(0);
  return `U+${point.toString(16).toUpperCase().padStart(4, "0")}`;
}

function record(tokens, row) {
  const display = clipped(tokens.display(row), DETAIL_LENGTH);
  const fields = {
    token: clipped(tokens.shownKey(row), DETAIL_LENGTH),
    text: tokens.isFragment(row) ? null : `"${display}"`,
    display: `"${display}"`,
    hex: clipped(toHex(tokens.bytes[row].slice(0, DETAIL_LENGTH)), DETAIL_LENGTH),
    id: tokens.id(row),
    utf8: tokens.utf8Class(row),
    added: tokens.isAdded(row),
    special: tokens.special(row),
    kind: tokens.kind(row),
    script: tokens.scriptField(row),
    ...(tokens.scores && { score: tokens.scores[row] }),
  };
  const wide = ["token", "text", "display", "hex"];
  const entry = ([name, value]) => [element("dt", "", name), element("dd", wide.includes(name) ? "mono wide" : "mono", `${value}`)];
  return element("dl", "", ...Object.entries(fields).flatMap(entry));
}

// Say where a token stands in a word, if the vocabulary marks words.
function placeInWord(tokens, row) {
  const bytes = tokens.bytes[row];
  if (!tokens.wordMark || tokens.isAdded(row) || tokens.kind(row) !== "normal") return [];
  let text = bytes.startsWith(" ") ? "It starts a word." : "It continues a word.";
  if (tokens.wordMark === "end") text = bytes.endsWith(" ") ? "It ends a word." : "The word continues after it.";
  return [element("p", "hint", text)];
}

// A fragment has no text, so its bytes are offered instead.
function copyButtons(tokens, row) {
  const { id, token, text, hex } = tokens.record(row);
  const content = text === null ? copyButton("Copy hex", () => hex) : copyButton("Copy text", () => text);
  return element("p", "actions", copyButton("Copy id", () => `${id}`), content, copyButton("Copy key", () => token));
}

function characters(display) {
  const pieces = piecesOf(display, DETAIL_LENGTH);
  const chip = (piece) => element("span", "", element("span", "token", marked(piece)), element("small", "", codePoint(piece)));
  const title = pieces.join("") === display ? "Characters" : `The first ${DETAIL_LENGTH} characters`;
  return pieces.length ? [element("h2", "", title), element("div", "chips characters", ...pieces.map(chip))] : [];
}

function pieceOf(tokens, row, follow) {
  const parts = [element("h2", "", "A fragment"), element("p", "", CUTS[tokens.utf8Class(row)])];
  const opening = tokens.openings[tokens.tails[row]];
  if (opening) {
    const scripts = opening.scripts.slice(0, 6).join(", ") + (opening.scripts.length > 6 ? " …" : "");
    parts.push(element("p", "", `Its last bytes can start ${opening.span} (${scripts || "unassigned or private use"}).`));
    parts.push(element("p", "token", [...opening.examples].join(" ")));
  }
  const whole = tokens.containing(row, 8);
  const chip = (other) => button("", () => follow(other), tokenText(tokens.display(other), 16), element("small", "", `${tokens.id(other)}`));
  parts.push(element("p", "hint", whole.length ? "Whole tokens that contain its bytes:" : "No whole token contains its bytes."));
  return [...parts, element("div", "chips", ...whole.map(chip))];
}

// `cameFrom` is the table's selected row. It is not `row` if a chip has led to that.
function showDetail(tokens, row, follow, close, cameFrom) {
  const panel = byId("detail");
  const hadFocus = panel.contains(document.activeElement);
  panel.classList.toggle("vacant", row === null);
  if (row === null) {
    panel.replaceChildren(
      element("p", "", "Select a token to see its record and its characters."),
      element("p", "hint", "Keys: / to search, ↓ to enter the table, then the arrows, PgUp, PgDn, Home and End."),
    );
  } else {
    const large = tokenText(tokens.display(row), 40);
    large.classList.add("large");
    const fragment = tokens.isFragment(row) ? pieceOf(tokens, row, follow) : [];
    const back = cameFrom === row ? [] : [button("back", () => follow(cameFrom), `← Back to ${tokens.id(cameFrom)}`)];
    panel.replaceChildren(
      button("close", close, "Close"),
      ...back,
      large,
      ...placeInWord(tokens, row),
      copyButtons(tokens, row),
      record(tokens, row),
      ...fragment,
      ...characters(tokens.display(row)),
    );
  }
  if (hadFocus) byId("scroller").focus({ preventScroll: true });
}
