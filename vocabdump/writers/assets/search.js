// Search. The query is taken literally first. If that finds nothing, the next reading is used.
// The readings after the one that is used are offered.

// How well a token matches, best first. 0 is no match.
const EXACT = 1;
const WHOLE = 2; // but for the case, or the mark of a word
const BY_ID = 3;
const BY_DISPLAY = 4;
const PART = 5;

const ONE_CHARACTER = /[A-Z]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g;
const ESCAPE = /\\x([\dA-Fa-f]{2})|((?:\\u[\dA-Fa-f]{4})+)|\\U(000[\dA-Fa-f]{5}|0010[\dA-Fa-f]{4})|\\([\\nrt])/g;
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
    if (letter) return { "\\": "\\", n: "\n", r: "\r", t: "\t" }[letter];
    // Two short escapes may be one character, as in JSON.
    const text = short ? JSON.parse(`"${short}"`) : String.fromCodePoint(parseInt(long, 16));
    return toBytes(text) || escape;
  });
}

// Rewrite a query as the vocabulary's normalizer would. view.py finds out which steps it has.
function normalized(text, steps) {
  let result = text;
  for (const step of steps) {
    if (step === "lowercase") result = result.toLowerCase();
    else if (step === "strip accents") result = result.normalize("NFD").replace(/\p{Mn}/gu, "");
    else result = result.normalize(step);
  }
  return result;
}

function unquoted(query) {
  return query.match(/^\s*["'“](.+)["'”]\s*$/s)?.[1] ?? query;
}

// Undo the marks that the page shows: ·the, U+4F60.
function unmarked(query) {
  const spaced = unquoted(query).replaceAll("·", " ");
  return spaced.replace(CODE_POINT, (_, hex) => String.fromCodePoint(parseInt(hex, 16)));
}

// Read a list of ids with commas or spaces. `100,200` is one id, as the page shows numbers, if a token has it.
// Return the ids, and the list that the query could be instead.
function idsOf(query, tokens) {
  const digits = query.normalize("NFKC").trim(); // an input method may give full-width digits
  const items = digits.replace(/^\[(.*)\]$/s, "$1").trim().replace(/,$/, "").split(/[\s,]+/);
  const list = items.every((item) => /^\d+$/.test(item)) ? items.map(Number) : [];
  if (!/^\d{1,3}(,\d{3})+$/.test(digits)) return { ids: list, instead: [] };
  const id = Number(digits.replaceAll(",", ""));
  if (digits.includes(",0")) return { ids: [id], instead: [] }; // no id in a list is written 007
  return tokens.rowOf(id) === null ? { ids: list, instead: [] } : { ids: [id], instead: list };
}

// For each choice of the list beside the search box: where to look, and for what.
const FIELDS = {
  text: (query) => ({ column: "bytes", needle: toBytes(query) }),
  escapes: (query) => ({ column: "bytes", needle: fromDisplay(query) }),
  key: (query) => ({ column: "keys", needle: query, tag: "key" }),
  hex: (query) => ({ column: "bytes", needle: fromHex(query), tag: "hex", keepsCase: true }),
  id: () => ({}),
};

const READINGS = { escapes: "with its escapes", key: "as a key", hex: "as hex" };

// List the different ways to read a query, in the order in which they are tried.
// The `state` of a reading makes the page show that reading alone.
function readingsOf(query, field) {
  const reading = (field, text, how) => ({ ...FIELDS[field](text), how, state: { q: text, once: field } });
  const readings = field !== "any" ? [reading(field, query)] : [
    reading("text", query),
    reading("escapes", query, READINGS.escapes),
    reading("escapes", unquoted(query), "without the quotes"),
    reading("escapes", unmarked(query), "with its marks as characters"),
    reading("key", query, READINGS.key),
    reading("hex", query, READINGS.hex),
    reading("escapes", query.trimEnd(), "without the space at its end"),
    reading("key", unquoted(query.trim()), READINGS.key),
  ];
  const firstLike = ({ column, needle }) => readings.find((other) => other.column === column && other.needle === needle);
  return readings.filter((each) => each.needle && each === firstLike(each));
}

class Search {
  constructor(tokens) {
    this.tokens = tokens;
    this.folded = {}; // by column; each is made when it is first needed
  }

  // Search the rows that the filters leave. Return {ranks, pasted, tag, how, offers, remarks}: how well each
  // row matches, the rows of a list of ids in its order, by what they match, how the query was read,
  // the other readings that find more, and what else to say.
  run(query, field, ignoreCase, isLeft) {
    const ranks = new Uint8Array(this.tokens.size);
    const { ids, instead } = idsOf(field === "any" || field === "id" ? query : "", this.tokens);
    const rowsOfIds = this.rowsOfIds(ids);
    const withId = rowsOfIds.filter(isLeft);
    const withDisplay = field === "any" ? this.rowsOfDisplay(query).filter(isLeft) : [];
    for (const row of withId) ranks[row] = BY_ID;
    for (const row of withDisplay) ranks[row] = BY_DISPLAY;

    const matches = readingsOf(query, field)
      .map((reading) => ({ ...reading, ...this.match(reading, ignoreCase && !reading.keepsCase, isLeft) }))
      .filter(({ rows }) => rows.length);
    // An id comes before every reading but the literal one.
    const used = withId.length && matches[0]?.how ? undefined : matches.shift();
    for (const row of used?.rows ?? []) ranks[row] = Math.min(ranks[row] || PART, used.rank(row));

    const listed = ranks.slice();
    const offers = [];
    const count = this.rowsOfIds(instead).filter(isLeft).length;
    if (count) offers.push({ how: "as a list of ids", state: { q: instead.join(", ") }, count });
    for (const { rows, how, state } of matches) {
      if (rows.some((row) => !listed[row])) offers.push({ how, state, count: rows.length });
      for (const row of rows) listed[row] = PART;
    }
    const asIds = field === "any" && withId.length ? `as ${withId.length > 1 ? "ids" : "an id"}` : "";
    const isText = Boolean(used) && !used.how; // then a number need not be an id
    const remarks = [...(isText ? [] : this.missingIds(ids, rowsOfIds)), ...this.hiddenIds(rowsOfIds, isLeft)];
    if (used?.rewritten) remarks.push("The tokenizer rewrites this text, so its normalized form matches too.");
    return { ranks, pasted: ids.length > 1 ? withId : [], tag: used?.tag, how: used ? used.how : asIds, offers, remarks };
  }

  missingIds(ids, rows) {
    const known = new Set(rows.map((row) => this.tokens.id(row)));
    const missing = ids.filter((id) => !known.has(id));
    const highest = this.tokens.id(this.tokens.size - 1);
    const why = missing.some((id) => id > highest) ? ` The highest id is ${highest}.` : "";
    return missing.length ? [`No token has the id ${clipped(missing.join(", "), 60)}.${why}`] : [];
  }

  hiddenIds(rows, isLeft) {
    const hidden = rows.filter((row) => !isLeft(row)).map((row) => this.tokens.id(row));
    return hidden.length ? [`The filters hide the id ${clipped(hidden.join(", "), 60)}.`] : [];
  }

  rowsOfIds(ids) {
    return ids.map((id) => this.tokens.rowOf(id)).filter((row) => row !== null);
  }

  // A token with an escape is always found by exactly what the panel shows for it.
  rowsOfDisplay(query) {
    if (!query.includes("\\")) return [];
    const row = this.tokens.escaped.findIndex((shown) => shown === query || `"${shown}"` === query);
    return row >= 0 ? [row] : [];
  }

  // Return the rows that contain a reading's needle, and a function that ranks each of them.
  match({ column, needle, tag }, ignoreCase, isLeft) {
    const values = ignoreCase ? this.foldedColumn(column) : this.tokens[column];
    const forms = tag ? [needle] : [needle, ...this.rewritten(needle)];
    const wanted = ignoreCase ? forms.map((form) => this.fold(column, form)) : forms;
    const [first, second = first] = wanted;
    const rows = [];
    for (let row = 0; row < values.length; row++) {
      const hasIt = values[row].includes(first) || (second !== first && values[row].includes(second));
      if (hasIt && isLeft(row)) rows.push(row);
    }
    const exact = tag ? needle : this.wordForm(needle);
    const whole = tag ? wanted : [...wanted, ...wanted.map((bytes) => this.wordForm(bytes))];
    const rank = (row) => {
      if (this.tokens[column][row] === exact) return EXACT;
      return whole.includes(values[row]) ? WHOLE : PART;
    };
    return { rows, rank, rewritten: rows.some((row) => !values[row].includes(first)) };
  }

  // If a text is no token, list what the normalizer makes of it, as `search` does.
  rewritten(bytes) {
    const { tokens } = this;
    const form = toBytes(normalized(toText(bytes), tokens.normalizer));
    const isText = toBytes(toText(bytes)) === bytes;
    if (!isText || !form.trim() || form === bytes) return [];
    return tokens.bytes.includes(bytes) || tokens.bytes.includes(this.wordForm(bytes)) ? [] : [form];
  }

  // Return the bytes of the token that is this whole word, where the vocabulary marks words.
  wordForm(bytes) {
    return { start: ` ${bytes}`, end: `${bytes} ` }[this.tokens.wordMark] ?? bytes;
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
