// The one way in which the tab changes anything: a button, a question, and then a POST.

/** @import { SyntheticEvent } from "react" */
/** @import { Action, Reply } from "./types.js" */

import { run, useTab } from "./api.js";
import { Button, h, useEffect, useRef, useState } from "./sdk.js";
import { Progress } from "./widgets.js";

/** @param {{ action: Action, isMain?: boolean }} props */
export function ActionButton({ action, isMain }) {
  const { isReadOnly, propose } = useTab();
  if (isReadOnly) {
    return null;
  }
  return h(Button, { size: "sm", outlined: !isMain, onClick: () => propose(action) }, action.label);
}

/**
 * @param {{ action: Action, onCancel: () => void, onDone: (reply: Reply<unknown>) => void }} props
 */
export function Confirm({ action, onCancel, onDone }) {
  const { profile } = useTab();
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  // `null` until the command runs.
  const [note, setNote] = useState(/** @type {string | null} */ (null));
  useEffect(() => dialog.current?.showModal(), []);

  async function carryOut() {
    setNote("");
    const body = { ...action.body, confirmed: true };
    onDone(await run({ path: action.path, profile, body, onNote: setNote }));
  }

  const buttons = h(
    "div",
    { className: "hc-buttons" },
    h(Button, { size: "sm", outlined: true, onClick: () => dialog.current?.close() }, "Cancel"),
    h(Button, { size: "sm", destructive: action.isDestructive, onClick: carryOut }, action.label),
  );
  return h(
    "dialog",
    {
      ref: dialog,
      className: "hc-dialog",
      "aria-labelledby": "hc-question",
      // Escape cannot stop a command that runs, and is not to look as if it had.
      onCancel: (/** @type {SyntheticEvent} */ event) => note !== null && event.preventDefault(),
      onClose: () => (note === null ? onCancel() : dialog.current?.showModal()),
    },
    h(
      "div",
      { className: "hc-stack" },
      h("h2", { id: "hc-question" }, action.question),
      h("p", null, action.effect),
      note === null ? buttons : h(Progress, { label: "Working", note }),
    ),
  );
}
