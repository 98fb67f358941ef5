// The vocabulary as columns. page.py classifies the tokens, and nothing here does.
"use strict";

async function unpack(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const unzipped = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(unzipped).json();
}

// Bytes are kept as strings with one character for each byte, so that `includes` can search them.
const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

function toHex(bytes) {
  return Array.from(bytes, (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0")).join("");
}

function toText(bytes) {
  return UTF8.decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
}

function toBytes(text) {
  if (!text.isWellFormed()) return ""; // half of a surrogate pair has no bytes
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

class Tokens {
  constructor(payload) {
    Object.assign(this, payload);
    this.size = payload.keys.length;
    this.scriptNames = payload.script.values.map((field) => (field ? field.split("+") : []));
    this.lengths = new Uint32Array(payload.bytes.map((bytes) => bytes.length));
    // 1 for a token that loses to another with the same bytes, as <0x41> loses to A.
    this.isTwin = new Uint8Array(this.size);
    for (const row of payload.twins) this.isTwin[row] = 1;
  }

  id(row) { return this.ids ? this.ids[row] : row; }
  display(row) { return this.escaped[row] || toText(this.bytes[row]); } // most need no escape
  shownKey(row) { return this.shownKeys[row] ?? this.keys[row]; }
  utf8Class(row) { return this.utf8.values[this.utf8.codes[row]]; }
  scriptField(row) { return this.script.values[this.script.codes[row]]; }
  isAdded(row) { return this.flags.values[this.flags.codes[row]][0]; }
  special(row) { return this.flags.values[this.flags.codes[row]][1]; }
  kind(row) { return this.flags.values[this.flags.codes[row]][2]; }
  isFragment(row) { return this.utf8Class(row) !== "valid"; }

  // Find the row of an id, or return null.
  rowOf(id) {
    if (this.ids) this.rowById ??= new Map(this.ids.map((each, row) => [each, row]));
    const row = this.ids ? this.rowById.get(id) : id;
    return Number.isInteger(row) && row >= 0 && row < this.size ? row : null;
  }

  // Make the record that `vocabdump dump` writes.
  record(row) {
    return {
      id: this.id(row),
      token: this.keys[row],
      text: this.isFragment(row) ? null : toText(this.bytes[row]),
      display: this.display(row),
      hex: toHex(this.bytes[row]),
      utf8: this.utf8Class(row),
      added: this.isAdded(row),
      special: this.special(row),
      kind: this.kind(row),
    };
  }

  // List each script with its number of tokens, the most frequent first.
  scriptTotals() {
    const byCode = new Uint32Array(this.scriptNames.length);
    for (const code of this.script.codes) byCode[code]++;
    const totals = new Map();
    for (const [code, names] of this.scriptNames.entries()) {
      for (const name of names) totals.set(name, (totals.get(name) ?? 0) + byCode[code]);
    }
    return [...totals].sort((a, b) => b[1] - a[1]);
  }

  // Make a test for the tokens that have one of these scripts.
  withScript(names) {
    const byCode = this.scriptNames.map((own) => own.some((name) => names.includes(name)));
    return (row) => byCode[this.script.codes[row]];
  }

  count(test, start = 0, stop = this.size) {
    let found = 0;
    for (let row = start; row < stop; row++) {
      if (test(row)) found++;
    }
    return found;
  }

  // List the rows to show. `ranks` is null without a query.
  // `sort` is "" for the best match first, or "id" or "length", with a "-" for falling order.
  select(test, ranks, sort) {
    const found = [];
    for (let row = 0; row < this.size; row++) {
      if (test(row)) found.push(row);
    }
    if (sort.endsWith("length")) return sortedBy(found, this.lengths, sort === "-length");
    if (sort === "-id") return found.reverse();
    if (sort === "id" || !ranks) return found;
    const producedFirst = sortedBy(found, this.isTwin, false);
    return sortedBy(sortedBy(producedFirst, this.lengths, false), ranks, false);
  }

  // Find some whole tokens that contain this token's bytes.
  containing(row, most) {
    const found = [];
    for (let other = 0; other < this.size && found.length < most; other++) {
      if (this.bytes[other].includes(this.bytes[row]) && !this.isFragment(other)) found.push(other);
    }
    return found;
  }
}

// Sort rows by a column of few distinct numbers. This is stable, and takes linear time.
function sortedBy(rows, column, falling) {
  const groups = new Map();
  for (const row of rows) {
    const group = groups.get(column[row]);
    if (group) group.push(row);
    else groups.set(column[row], [row]);
  }
  const sorted = new Uint32Array(rows.length);
  let filled = 0;
  for (const value of [...groups.keys()].sort((a, b) => (falling ? b - a : a - b))) {
    sorted.set(groups.get(value), filled);
    filled += groups.get(value).length;
  }
  return sorted;
}
