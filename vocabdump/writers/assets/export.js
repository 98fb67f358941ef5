// Copy and download.

const FEEDBACK_TIME = 1200; // milliseconds

async function copy(text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
    return;
  }
  // A page that is served over plain HTTP has only the older way.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  if (!document.execCommand("copy")) throw new Error("the browser refused");
}

// Make a button that copies what `makeText` returns, and says whether that worked.
function copyButton(label, makeText) {
  const made = button("action", onClick, label);
  async function onClick() {
    try {
      await copy(makeText());
      made.textContent = "Copied";
    } catch {
      made.textContent = "Could not copy";
    }
    setTimeout(() => (made.textContent = label), FEEDBACK_TIME);
  }
  return made;
}

function idList(tokens, rows) {
  return `[${Array.from(rows, (row) => tokens.id(row)).join(", ")}]`;
}

// Write rows as `vocabdump dump -f json` does.
function jsonOf(tokens, rows) {
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const lines = Array.from(rows, (row) => JSON.stringify(tokens.record(row)));
  return `[\n${lines.join(",\n")}\n]\n`.replace(/[\x85\u2028\u2029]/g, escape);
}

// Make a button that saves what `makeJson` returns, and says so while that takes time.
function downloadButton(label, makeJson) {
  const made = button("action", onClick, label);
  async function onClick() {
    if (made.ariaBusy) return;
    Object.assign(made, { textContent: "Preparing…", ariaBusy: "true" });
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    const link = element("a");
    link.href = URL.createObjectURL(new Blob([makeJson()], { type: "application/json" }));
    link.download = "tokens.json";
    link.click();
    Object.assign(made, { textContent: label, ariaBusy: null });
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
  return made;
}
