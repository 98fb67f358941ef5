// The selected token: its record, how its key spells its characters and, for a fragment, what it can be a piece of.

const DETAIL_LENGTH = 256;
const CUTS = {
  cut_start: "It starts inside a character, and needs a token before it.",
  cut_end: "It ends inside a character, and needs a token after it.",
  cut_both: "It starts and ends inside a character.",
  invalid: "Its bytes occur in no valid text.",
};

// What each kind of token is for, and a test for a good example of it.
const KINDS = {
  token: {
    name: "A token",
    meaning: "is a piece of text that the model reads and writes as one number, its id.",
    test: (tokens, row) => !tokens.isAdded(row) && !tokens.isFragment(row),
    isBest: (tokens, row) => /^ ?\p{L}{3,}$/u.test(tokens.display(row)),
  },
  added: {
    name: "An added token",
    meaning: "was put in by the model's makers, so that a marker or a word always stays in one piece.",
    test: (tokens, row) => tokens.isAdded(row),
    isBest: (tokens, row) => !tokens.special(row),
  },
  special: {
    name: "A special token",
    meaning: "is a signal for the model, such as the end of an answer, so programs hide it from readers.",
    test: (tokens, row) => tokens.special(row),
    isBest: (tokens, row) => /end|eos|\/s>|sep/i.test(tokens.display(row)),
  },
};

// Explain a kind of token, with an example from this vocabulary.
function explanation(tokens, { name, meaning, test, isBest }) {
  const first = (isGood) => tokens.keys.findIndex((_, row) => test(tokens, row) && isGood(tokens, row));
  const best = first(isBest);
  const row = best >= 0 ? best : first(() => true);
  const example = row < 0 ? ["This vocabulary has none."] : ["Here, ", tokenText(tokens.display(row), 20), ` has the id ${tokens.id(row)}.`];
  return element("p", "", element("b", "", name), ` ${meaning} `, ...example);
}

function kindOf(tokens, row) {
  if (!tokens.isAdded(row)) return [];
  const kinds = tokens.special(row) ? [KINDS.special, KINDS.added] : [KINDS.added];
  return [element("h2", "", kinds[0].name), ...kinds.map(({ name, meaning }) => element("p", "", `${name} ${meaning}`))];
}

function codePoint(piece) {
  if (piece.startsWith("\\x")) return `byte ${piece.slice(2).toUpperCase()}`;
  const escaped = { "\\\\": 92, "\\n": 10, "\\r": 13, "\\t": 9 }[piece] ?? parseInt(piece.slice(2), 16);
  const point = piece[0] === "\\" ? escaped : piece.codePointAt(0);
  return `U+${point.toString(16).toUpperCase().padStart(4, "0")}`;
}

function record(tokens, row) {
  const inWords = (flag) => ({ true: "yes", false: "no", null: "not stated" })[flag];
  const fields = {
    text: `"${clipped(tokens.display(row), DETAIL_LENGTH)}"`,
    hex: clipped(toHex(tokens.bytes[row].slice(0, DETAIL_LENGTH)), DETAIL_LENGTH),
    key: clipped(tokens.shownKey(row), DETAIL_LENGTH),
    id: tokens.id(row),
    kind: tokens.kind(row),
    added: inWords(tokens.isAdded(row)),
    ...(tokens.isAdded(row) && { special: inWords(tokens.special(row)) }),
    ...(tokens.scriptField(row) && { script: tokens.scriptField(row) }),
    ...(tokens.scores && { score: tokens.scores[row] ?? "none" }),
  };
  const wide = ["text", "hex", "key"];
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

// Line up each character with its bytes and the letters of the key.
function characters(tokens, row) {
  const pieces = piecesOf(tokens.display(row), DETAIL_LENGTH);
  const column = (text, hex, letters, name) =>
    element("span", "", element("span", "token", text), element("small", "", hex), element("span", "token", letters), element("small", "", name));
  const { before, letters, after } = keyParts(tokens, row, pieces.map(fromDisplay));
  const columns = pieces.map((piece, place) => {
    const bytes = fromDisplay(piece);
    const shown = letters[place] === toText(bytes) ? marked(piece) : letters[place];
    return column(marked(piece), toHex(bytes).replace(/..(?!$)/g, "$& "), shown, codePoint(piece));
  });
  const mark = (text) => (text ? [column("", "", clipped(text, 12), "mark")] : []);
  const legend = element("span", "legend", ...["text", "bytes", "key", ""].map((name) => element("small", "", name)));
  const isWhole = pieces.join("") === tokens.display(row);
  return [
    element("h2", "", isWhole ? "How the key spells it" : `The first ${DETAIL_LENGTH} characters`),
    element("div", "chips characters", legend, ...mark(before), ...columns, ...mark(isWhole && after)),
    element("p", "hint", keyRule(tokens, row)),
  ];
}

// Cut a key into the letters for each piece of its bytes, and the marks before and after them.
function keyParts(tokens, row, pieces) {
  const key = tokens.keys[row];
  if (key === toText(tokens.bytes[row])) return { letters: pieces.map(toText) };
  if (pieces.length === 1 && !tokens.wordMark) return { letters: [key] };
  const wordEdge = { start: 0, end: pieces.length - 1 }[tokens.wordMark];
  const letters = pieces.map((bytes, place) => {
    if (bytes === " " && place === wordEdge) return ""; // the key has a mark for this space, or nothing
    if (tokens.alphabet) return Array.from(bytes, (byte) => tokens.alphabet[byte.charCodeAt(0)]).join("");
    return bytes === " " ? tokens.spaceMark : toText(bytes);
  });
  const spelled = letters.join("");
  const start = tokens.wordMark === "start" ? key.lastIndexOf(spelled) : key.indexOf(spelled);
  if (start < 0) return { letters: letters.map(() => "") };
  return { before: key.slice(0, start), letters, after: key.slice(start + spelled.length) };
}

function keyRule(tokens, row) {
  if (tokens.kind(row) === "byte") return "The key names one byte. Such tokens spell a character that has no token.";
  const key = tokens.keys[row];
  const isPlain = key === toText(tokens.bytes[row]);
  if (isPlain && tokens.isAdded(row)) return "An added token's key is its text.";
  const followsNoRule = !tokens.keyRule || (tokens.alphabet && [...key].some((letter) => !tokens.alphabet.includes(letter)));
  if (!followsNoRule) return tokens.keyRule;
  return isPlain ? "The key is the text." : "The key writes the bytes in this file's own way, as with escapes.";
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
      element("p", "", "Select a token to see how its key spells its characters."),
      element("p", "hint", "Press / to search, ↓ to enter the table, then the arrows, PgUp, PgDn, Home and End."),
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
      ...kindOf(tokens, row),
      ...characters(tokens, row),
      ...fragment,
      element("h2", "", "Its record"),
      record(tokens, row),
    );
  }
  if (hadFocus) byId("scroller").focus({ preventScroll: true });
}
