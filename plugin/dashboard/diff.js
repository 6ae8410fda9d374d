// Draws the files that a change touches.

/** @import { FileChange } from "./types.js" */

import { Button, h, useState } from "./sdk.js";

/** Of a longer diff, only so many lines are drawn until the rest is asked for. */
const LINES_AT_FIRST = 300;

/** @type {Record<string, string>} */
const CLASS_BY_SIGN = { "+": "hc-added", "-": "hc-removed", "@": "hc-dim", "\\": "hc-dim" };

/** Characters that do not show, or that reorder a line, and so could hide what it says. */
const UNSEEN = /[^\P{C}\t\r\u200d]/gu;

/** @param {{ files: FileChange[], heading?: string }} props */
export function Files({ files, heading }) {
  if (files.length === 0) {
    return null;
  }
  return h(
    "div",
    { className: "hc-stack" },
    heading && h("h3", null, heading),
    files.map((file) => h(File, { key: file.path, file })),
  );
}

/** @param {FileChange} file */
export function fileNote({ status, binary, executable, added, removed }) {
  const notes = [
    status !== "modified" && status,
    binary && "binary",
    added > 0 && `+${added}`,
    removed > 0 && `−${removed}`,
    executable !== undefined && (executable ? "executable" : "no longer executable"),
  ];
  return notes.filter(Boolean).join(" ");
}

/** @param {string} text */
function visible(text) {
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** @param {{ file: FileChange }} props */
function File({ file }) {
  const [limit, setLimit] = useState(LINES_AT_FIRST);
  const lines = file.diff ? file.diff.replace(/\n$/, "").split("\n") : [];
  const drawn = lines
    .slice(0, limit)
    .map((line, key) => h("div", { key, className: CLASS_BY_SIGN[line.charAt(0)] }, visible(line)));
  const showAll = () => setLimit(lines.length);
  return h(
    "figure",
    { className: "hc-diff" },
    h(
      "figcaption",
      null,
      visible(file.path),
      h("span", { className: "hc-dim" }, ` ${fileNote(file)}`),
    ),
    drawn,
    lines.length > limit &&
      h(Button, { ghost: true, size: "sm", onClick: showAll }, `Show all ${lines.length} lines`),
  );
}
