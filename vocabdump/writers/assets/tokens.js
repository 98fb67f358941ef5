// The vocabulary as columns, and search over it. page.py classifies the tokens; nothing here does.
"use strict";

async function unpack(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Bytes are held as strings of one character to a byte, so that the engine's own search works on them.
const toHex = (bytes) => Array.from(bytes, (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0")).join("");
const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });
const toText = (bytes) => UTF8.decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
const fromText = (text) => Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");

function fromHex(query) {
  const digits = query.replace(/\\x|0x|[\s,<>]/gi, "");
  if (!/^([0-9a-f]{2})+$/i.test(digits)) return null;
  return digits.replace(/../g, (pair) => String.fromCharCode(parseInt(pair, 16)));
}

// What a query may mean besides itself, since people copy what the page shows: "a", ·the, U+4F60, a trailing space.
function otherReadings(query) {
  const points = (text) => text.replace(/U\+([0-9a-f]{4,5}|10[0-9a-f]{4})(?:\s+(?=U\+))?/gi, (_, hex) => String.fromCodePoint(parseInt(hex, 16)));
  const trimmed = query.trimEnd();
  const unquoted = trimmed.match(/^\s*["'“](.+)["'”]$/s)?.[1] ?? trimmed;
  return [...new Set([trimmed, unquoted, points(unquoted.replaceAll("·", " "))])].filter((text) => text && text !== query);
}

// How a token can match, best first. 0 is no match.
const [EXACT_TEXT, BY_ID, EXACT_READING, EXACT_KEY, EXACT_HEX, IN_TEXT, IN_READING, IN_KEY, IN_HEX] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const MATCHED_BY = { [BY_ID]: "id", [EXACT_KEY]: "key", [IN_KEY]: "key", [EXACT_HEX]: "hex", [IN_HEX]: "hex" };

class Tokens {
  constructor(payload) {
    Object.assign(this, payload);
    this.size = payload.keys.length;
    this.scriptNames = payload.script.values.map((field) => (field ? field.split("+") : []));
    this.lengths = new Uint32Array(payload.bytes.map((bytes) => bytes.length));
  }

  id(row) { return this.ids ? this.ids[row] : row; }
  display(row) { return this.escaped[row] || toText(this.bytes[row]); } // most tokens need no escape
  shownKey(row) { return this.shownKeys[row] ?? this.keys[row]; }
  utf8Class(row) { return this.utf8.values[this.utf8.codes[row]]; }
  scripts(row) { return this.scriptNames[this.script.codes[row]]; } // all that it holds, as for `search --script`
  isAdded(row) { return this.flags.values[this.flags.codes[row]][0]; }
  special(row) { return this.flags.values[this.flags.codes[row]][1]; }
  kind(row) { return this.flags.values[this.flags.codes[row]][2]; }
  isUndecodable(row) { return this.utf8Class(row) !== "valid"; }

  // As in the record, which names Common and Inherited only when there is no other.
  scriptField(row) {
    const own = this.scripts(row).filter((name) => name !== "Common" && name !== "Inherited");
    return (own.length ? own : this.scripts(row)).join("+") || null;
  }

  // Each script with the number of tokens that hold it, the most frequent first.
  scriptTotals() {
    const byCode = new Uint32Array(this.scriptNames.length);
    for (const code of this.script.codes) byCode[code]++;
    const totals = new Map();
    this.scriptNames.forEach((names, code) => names.forEach((name) => totals.set(name, (totals.get(name) ?? 0) + byCode[code])));
    return [...totals].sort((a, b) => b[1] - a[1]);
  }

  holding(names) {
    const holds = this.scriptNames.map((own) => own.some((name) => names.includes(name)));
    return (row) => holds[this.script.codes[row]];
  }

  count(test, start = 0, stop = this.size) {
    let found = 0;
    for (let row = start; row < stop; row++) if (test(row)) found++;
    return found;
  }

  // For each row, how well it matches.
  ranks(query, field, ignoreCase) {
    const ranks = new Uint8Array(this.size);
    const scan = (column, needle, exact, inside) => {
      for (let row = 0; row < column.length; row++) {
        if (!column[row].includes(needle)) continue;
        const rank = column[row].length === needle.length ? exact : inside;
        if (!ranks[row] || rank < ranks[row]) ranks[row] = rank;
      }
    };
    const asked = (name) => field === name || field === "any";
    if (ignoreCase) {
      this.lowerTexts ??= this.bytes.map((bytes) => (/[\x80-\xff]/.test(bytes) ? toText(bytes) : bytes).toLowerCase());
      this.lowerKeys ??= this.keys.map((key) => key.toLowerCase());
    }
    for (const text of [query, ...otherReadings(query)]) {
      const [exact, inside] = text === query ? [EXACT_TEXT, IN_TEXT] : [EXACT_READING, IN_READING];
      if (asked("text")) scan(ignoreCase ? this.lowerTexts : this.bytes, ignoreCase ? text.toLowerCase() : fromText(text), exact, inside);
      if (asked("text") && /\\[nrtxuU]/.test(text)) scan(this.escaped, text, EXACT_READING, inside);
      if (asked("key")) scan(ignoreCase ? this.lowerKeys : this.keys, ignoreCase ? text.toLowerCase() : text, EXACT_KEY, IN_KEY);
    }
    if (asked("hex") && fromHex(query)) scan(this.bytes, fromHex(query), EXACT_HEX, IN_HEX);
    const digits = query.normalize("NFKC").trim(); // an input method may give full-width digits
    if (asked("id") && /^(\d+|\d{1,3}(,\d{3})+)$/.test(digits)) {
      const id = Number(digits.replaceAll(",", ""));
      const row = this.ids ? this.ids.indexOf(id) : id;
      if (row >= 0 && row < this.size && ranks[row] !== EXACT_TEXT) ranks[row] = BY_ID;
    }
    return ranks;
  }

  // The rows to show. `ranks` is null without a query. `order` is null for the best match first, or {by, down}.
  select(ranks, tests, order) {
    const found = [];
    for (let row = 0; row < this.size; row++) {
      if ((!ranks || ranks[row]) && tests.every((test) => test(row))) found.push(row);
    }
    if (!order) return ranks ? sortedBy(sortedBy(found, this.lengths, false), ranks, false) : found;
    if (order.by === "length") return sortedBy(found, this.lengths, order.down);
    return order.down ? found.reverse() : found;
  }

  // Some whole tokens that contain this token's bytes.
  containing(row, most) {
    const found = [];
    for (let other = 0; other < this.size && found.length < most; other++) {
      if (this.bytes[other].includes(this.bytes[row]) && !this.isUndecodable(other)) found.push(other);
    }
    return found;
  }
}

// A stable sort by a column of few distinct numbers, in linear time.
function sortedBy(rows, column, down) {
  const groups = new Map();
  for (const row of rows) {
    const group = groups.get(column[row]);
    if (group) group.push(row);
    else groups.set(column[row], [row]);
  }
  const sorted = new Uint32Array(rows.length);
  let filled = 0;
  for (const value of [...groups.keys()].sort((a, b) => (down ? b - a : a - b))) {
    sorted.set(groups.get(value), filled);
    filled += groups.get(value).length;
  }
  return sorted;
}
