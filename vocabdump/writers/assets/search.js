// Search. The query is taken literally first. Another reading is tried only if that finds nothing.

// How well a token matches, best first. 0 is no match.
const WHOLE_WORD = 1;
const WHOLE_TOKEN = 2;
const BY_ID = 3;
const BY_DISPLAY = 4;
const PART = 5;

const ONE_CHARACTER = /[A-Z]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g;
const ESCAPE = /\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U(000[0-9a-f]{5}|0010[0-9a-f]{4})|([\\nrt]))/gi;
const CODE_POINT = /U\+(10[0-9a-f]{4}|[0-9a-f]{4,5})(?:\s+(?=U\+))?/gi;

function fromHex(query) {
  const digits = query.replace(/\\x|0x|[\s,<>]/gi, "");
  if (!/^([0-9a-f]{2})+$/i.test(digits)) return "";
  return digits.replace(/../g, (pair) => String.fromCharCode(parseInt(pair, 16)));
}

// Turn a record's `display` back into bytes.
function fromDisplay(query) {
  return toBytes(query).replace(ESCAPE, (escape, byte, short, long, letter) => {
    if (byte) return String.fromCharCode(parseInt(byte, 16));
    if (letter) return { "\\": "\\", n: "\n", r: "\r", t: "\t" }[letter] ?? escape;
    return toBytes(String.fromCodePoint(parseInt(short ?? long, 16)));
  });
}

function unquoted(query) {
  return query.match(/^\s*["'“](.+)["'”]\s*$/s)?.[1] ?? query;
}

// Undo the marks that the page shows: ·the, U+4F60.
function unmarked(query) {
  const spaced = unquoted(query).replaceAll("·", " ");
  return spaced.replace(CODE_POINT, (_, hex) => String.fromCodePoint(parseInt(hex, 16)));
}

// List the ways to read a query, in the order in which they are tried.
function readingsOf(query, field) {
  const byField = {
    text: { column: "bytes", needle: toBytes(query) },
    escapes: { column: "bytes", needle: fromDisplay(query) },
    key: { column: "keys", needle: query, tag: "key" },
    hex: { column: "bytes", needle: fromHex(query), tag: "hex", keepsCase: true },
  };
  if (field !== "any") return field in byField ? [byField[field]] : [];

  const asText = (text, how) => ({ column: "bytes", needle: fromDisplay(text), how });
  const asKey = (text) => ({ column: "keys", needle: text, tag: "key", how: "as a stored key" });
  return [
    byField.text,
    asText(query, "with its escapes"),
    asText(unquoted(query), "without the quotes"),
    asText(unmarked(query), "with its marks as characters"),
    asKey(query),
    { ...byField.hex, how: "as hex" },
    asText(query.trimEnd(), "without the space at its end"),
    asKey(unquoted(query.trim())),
  ];
}

class Search {
  constructor(tokens) {
    this.tokens = tokens;
    this.folded = {}; // by column; each is made when it is first needed
  }

  // Return {ranks, tag, note}: how well each row matches, by what, and what to tell the user.
  run(query, field, ignoreCase) {
    const ranks = new Uint8Array(this.tokens.size);
    const hasId = (field === "any" || field === "id") && this.markId(ranks, query);
    const hasDisplay = field === "any" && this.markDisplay(ranks, query);
    const tried = new Set();
    for (const reading of readingsOf(query, field)) {
      const name = `${reading.column} ${reading.needle}`;
      if (!reading.needle || tried.has(name)) continue;
      tried.add(name);
      if (reading.how && hasId) break;
      if (!this.markMatches(ranks, reading, ignoreCase && !reading.keepsCase)) continue;
      const note = reading.how ? `No token contains this text, so it was read ${reading.how}.` : "";
      return { ranks, tag: reading.tag, note };
    }
    const isByIdAlone = field === "any" && hasId && !hasDisplay;
    return { ranks, note: isByIdAlone ? "No token contains this text, so it was read as an id." : "" };
  }

  markId(ranks, query) {
    const digits = query.normalize("NFKC").trim(); // an input method may give full-width digits
    if (!/^(\d+|\d{1,3}(,\d{3})+)$/.test(digits)) return false;
    const row = this.tokens.rowOf(Number(digits.replaceAll(",", "")));
    if (row !== null) ranks[row] = BY_ID;
    return row !== null;
  }

  // A token with an escape is always found by exactly what the panel shows for it.
  markDisplay(ranks, query) {
    if (!query.includes("\\")) return false;
    const row = this.tokens.escaped.findIndex((shown) => shown === query || `"${shown}"` === query);
    if (row >= 0) ranks[row] = BY_DISPLAY;
    return row >= 0;
  }

  markMatches(ranks, reading, ignoreCase) {
    const values = ignoreCase ? this.foldedColumn(reading.column) : this.tokens[reading.column];
    const needle = ignoreCase ? this.fold(reading.column, reading.needle) : reading.needle;
    const word = reading.tag ? null : this.wordForm(needle);
    let found = false;
    for (let row = 0; row < values.length; row++) {
      if (!values[row].includes(needle)) continue;
      found = true;
      if (values[row] === word) ranks[row] = WHOLE_WORD;
      else if (values[row] === needle) ranks[row] = WHOLE_TOKEN;
      else ranks[row] ||= PART;
    }
    return found;
  }

  // Return the bytes of the token that is this whole word, where the vocabulary marks words.
  wordForm(bytes) {
    return { start: ` ${bytes}`, end: `${bytes} ` }[this.tokens.wordMark] ?? null;
  }

  foldedColumn(column) {
    this.folded[column] ??= this.tokens[column].map((value) => this.fold(column, value));
    return this.folded[column];
  }

  // Fold case as `search -i` does, with the table that page.py provides.
  fold(column, value) {
    const bytes = column === "keys" ? toBytes(value) : value;
    return bytes.replace(ONE_CHARACTER, (character) => this.tokens.folds[character] ?? character);
  }
}
