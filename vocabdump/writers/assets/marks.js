// Elements for text. Strings become text nodes only, so no token is ever read as markup.

const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en-US");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

// The first `most` characters and undecodable bytes of a record's `display`, each as it is written there.
function piecesOf(display, most) {
  const pieces = [];
  for (const [piece] of display.matchAll(/\\(?:x.{2}|u.{4}|U.{8}|.)|./gsu)) {
    if (pieces.push(piece) === most) break;
  }
  return pieces;
}

function marked(piece) {
  if (piece === " ") return element("span", "space", "·");
  if (piece === "\\\\") return "\\";
  if (piece[0] !== "\\") return piece;
  return element("span", piece[1] === "x" ? "stray" : "escape", piece);
}

// A token's text, with its spaces, hidden characters and undecodable bytes marked.
function tokenText(display, most) {
  const pieces = piecesOf(display, most + 1);
  const text = element("span", "token", ...pieces.slice(0, most).map(marked));
  if (pieces.length > most) text.append("…");
  if (!display) text.append(element("span", "hint", "(empty)"));
  text.normalize();
  return text;
}

const clipped = (text, most) => (text.length > most ? text.slice(0, most) + "…" : text);
