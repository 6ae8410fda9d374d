// Says what came of an action.

/** @import { Action, Applied, Reply, Skipped } from "./types.js" */

import { h, useEffect, useRef } from "./sdk.js";
import { count, Errors, Notice } from "./widgets.js";

/** @param {{ action: Action, reply: Reply<unknown> }} props */
export function Outcome({ action, reply }) {
  // The button that had the focus may have gone with its row.
  const element = useRef(/** @type {HTMLDivElement | null} */ (null));
  useEffect(() => element.current?.focus(), []);

  const hasReport = reply.errors.length === 0 || action.hasReport?.(reply.result);
  const lines = hasReport ? action.tell(reply.result) : [];
  const tone = reply.exitCode === 0 ? "success" : "warning";
  return h(
    "div",
    { ref: element, className: "hc-stack hc-outcome", role: "status", tabIndex: -1 },
    lines.length > 0 && h(Notice, { tone }, ...lines.map((line) => h("p", null, line))),
    h(Errors, { errors: reply.errors }),
  );
}

/** @param {Applied} report */
export function appliedLines({ applied, generation, lock, summary, changes, rescued }) {
  const lines = [];
  if (generation !== null) {
    lines.push(`Applied ${count(applied, "change")} as generation ${generation}.`);
  }
  if (lock.length > 0) {
    lines.push("Updated hermes.lock.");
  }
  if (changes.some((change) => change.kind === "plugin" && change.runs_code)) {
    lines.push("Plugins changed: restart Hermes for that to take effect.");
  }
  if (summary.conflict > 0) {
    lines.push(`${count(summary.conflict, "conflict")} left to resolve.`);
  }
  return [...lines, ...rescuedLines(rescued)];
}

/** @param {string[]} paths */
export function rescuedLines(paths) {
  const [first] = paths;
  const others = paths.length > 1 ? `, and ${paths.length - 1} more beside it` : "";
  return first ? [`A copy is in ${first}${others}.`] : [];
}

/** @param {Skipped[]} skipped */
export function leftOver(skipped) {
  return skipped.map(({ address, reason }) => `${address}: ${reason}`);
}
