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
const toText = (bytes) => new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
const fromText = (text) => Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");

function fromHex(query) {
  const digits = query.replace(/\\x|0x|[\s,<>]/gi, "");
  if (!/^([0-9a-f]{2})+$/i.test(digits)) return null;
  return digits.replace(/../g, (pair) => String.fromCharCode(parseInt(pair, 16)));
}

// How a token can match, best first. 0 is no match.
const [EXACT_TEXT, BY_ID, EXACT_OTHER, IN_TEXT, IN_KEY, IN_HEX] = [1, 2, 3, 4, 5, 6];

class Tokens {
  constructor(payload) {
    Object.assign(this, payload);
    this.size = payload.keys.length;
    this.lengths = new Uint32Array(payload.bytes.map((bytes) => bytes.length));
  }

  id(row) { return this.ids ? this.ids[row] : row; }
  display(row) { return this.escaped[row] || toText(this.bytes[row]); } // most tokens need no escape
  shownKey(row) { return this.shownKeys[row] ?? this.keys[row]; }
  utf8Class(row) { return this.utf8.values[this.utf8.codes[row]]; }
  scriptField(row) { return this.script.values[this.script.codes[row]]; }
  isAdded(row) { return this.flags.values[this.flags.codes[row]][0]; }
  special(row) { return this.flags.values[this.flags.codes[row]][1]; }
  kind(row) { return this.flags.values[this.flags.codes[row]][2]; }
  isOrdinary(row) { return !this.isAdded(row) && this.kind(row) !== "unused"; }
  isUndecodable(row) { return this.utf8Class(row) !== "valid"; }

  count(test, start = 0, stop = this.size) {
    let found = 0;
    for (let row = start; row < stop; row++) if (test(row)) found++;
    return found;
  }

  // For each row, how well it matches.
  ranks(query, field) {
    const ranks = new Uint8Array(this.size);
    const scan = (column, needle, exact, inside) => {
      for (let row = 0; row < column.length; row++) {
        if (!column[row].includes(needle)) continue;
        const rank = column[row].length === needle.length ? exact : inside;
        if (!ranks[row] || rank < ranks[row]) ranks[row] = rank;
      }
    };
    const asked = (name) => field === name || field === "any";
    if (asked("text")) scan(this.bytes, fromText(query), EXACT_TEXT, IN_TEXT);
    if (asked("text") && /\\[nrtxuU]/.test(query)) scan(this.escaped, query, EXACT_OTHER, IN_TEXT);
    if (asked("key")) scan(this.keys, query, EXACT_OTHER, IN_KEY);
    if (asked("hex") && fromHex(query)) scan(this.bytes, fromHex(query), EXACT_OTHER, IN_HEX);
    const digits = query.normalize("NFKC").trim(); // an input method may give full-width digits
    if (asked("id") && /^\d+$/.test(digits)) {
      const row = this.ids ? this.ids.indexOf(Number(digits)) : Number(digits);
      if (row >= 0 && row < this.size && ranks[row] !== EXACT_TEXT) ranks[row] = BY_ID;
    }
    return ranks;
  }

  // The rows to show. `order` is null for the best match first, or {by: "id" | "length", down}.
  select(query, field, tests, order) {
    const ranks = query ? this.ranks(query, field) : null;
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
