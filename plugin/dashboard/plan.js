// Plan: how the home differs from the manifest. History shows a rollback's plan the same way.

/** @import { Action, Applied, Board, Change, Plan, Tone } from "./types.js" */

import { useQuery, useTab } from "./api.js";
import { ActionButton } from "./confirm.js";
import { Files } from "./diff.js";
import { appliedLines } from "./outcome.js";
import { Badge, Card, Fragment, h } from "./sdk.js";
import { count, list, Notice, Row, Warnings, whenLoaded } from "./widgets.js";

/** @type {Record<string, Tone>} In the order of the list: what most needs reading comes first. */
const TONES = {
  conflict: "destructive",
  delete: "destructive",
  update: "warning",
  create: "success",
  unmanaged: "secondary",
  keep: "secondary",
  forget: "outline",
  claim: "outline",
};
const ORDER = Object.keys(TONES);

export function PlanView() {
  return whenLoaded(useQuery("plan", useTab()), "Planning", (/** @type {Plan} */ plan) =>
    h(PlanBody, { plan, label: "Apply", question: "Apply this plan?", path: "apply" }),
  );
}

/** @param {{ plan: Plan, label: string, question: string, path: string }} props */
export function PlanBody({ plan, label, question, path }) {
  const { create, update, delete: deleted, claim, forget, conflict, unchanged } = plan.summary;
  const counts = Object.entries({ create, update, delete: deleted, claim, forget });
  const work = counts
    .filter(([, number]) => number > 0)
    .map(([verb, number]) => `${number} to ${verb}`);
  if (plan.lock.length > 0) {
    work.push("hermes.lock to update");
  }
  const tally = [...work, ...(conflict > 0 ? [count(conflict, "conflict")] : [])].join(", ");
  const code = plan.changes.filter((change) => change.runs_code).length;
  const warning = code > 0 ? `Hermes will run code from ${count(code, "change")}. ` : "";

  /** @type {Action<Applied>} */
  const action = {
    label,
    question,
    effect: `${work.join(", ")}. ${warning}If the plan has changed meanwhile, nothing is done.`,
    isDestructive: deleted > 0,
    path,
    body: { fingerprint: plan.fingerprint },
    tell: appliedLines,
  };
  const items = plan.changes.toSorted((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action));
  return h(
    Fragment,
    null,
    h(
      "div",
      { className: "hc-line" },
      h("p", null, h("strong", null, `${tally || "No changes"}.`), ` ${unchanged} unchanged.`),
      work.length > 0 && h(ActionButton, { action, isMain: true }),
    ),
    plan.lock.length > 0 &&
      h(Notice, { tone: "secondary" }, ...plan.lock.map((line) => h("p", null, line))),
    h(Warnings, { warnings: plan.warning_details }),
    items.length > 0 && h(ChangeList, { changes: items, hasFilter: items.length > 1 }),
    plan.boards.map((board) => h(BoardCard, { key: board.slug, board })),
  );
}

/** @param {{ changes: Change[], hasFilter: boolean }} props */
export function ChangeList({ changes, hasFilter }) {
  const textOf = (/** @type {Change} */ change) =>
    `${change.address} ${change.action} ${change.reason} ${change.runs_code ? "runs code" : ""}`;
  return list({ items: changes, textOf, row, hasFilter });
}

/**
 * @param {Change} change
 * @param {boolean} areFew
 */
function row(change, areFew) {
  const { address, action, reason, files, source_files = [], hints = [], held_by } = change;
  /** @type {[Tone, string][]} */
  const badges = [[TONES[action] ?? "outline", action]];
  if (change.runs_code) {
    badges.push(["warning", "runs code"]);
  }
  if (held_by) {
    badges.push(["outline", `waits for ${held_by}`]);
  }
  const body = () =>
    h(
      Fragment,
      null,
      hints.map((hint) => h("p", { key: hint, className: "hc-dim" }, hint)),
      h(Files, { files, heading: source_files.length > 0 ? "On this machine" : undefined }),
      h(Files, { files: source_files, heading: "In its source" }),
    );
  const hasBody = files.length + hints.length > 0;
  return h(Row, {
    key: address,
    name: address,
    badges,
    summary: reason,
    startsOpen: areFew,
    body: hasBody ? body : undefined,
  });
}

/** @param {{ board: Board }} props */
function BoardCard({ board: { slug, progress, tasks } }) {
  const { total, done, ...others } = progress;
  const counts = Object.entries(others).filter(([, number]) => number > 0);
  const words = [
    `${done} of ${total} done`,
    ...counts.map(([state, number]) => `${number} ${state}`),
  ];
  const lines = tasks.map(({ key, title, status_after, stop }) =>
    h(
      "li",
      { key },
      h(Badge, { tone: stop ? "destructive" : "outline" }, stop?.kind ?? status_after),
      ` ${title} `,
      h("span", { className: "hc-dim" }, stop?.reason),
    ),
  );
  return h(
    Card,
    { className: "hc-stack hc-padded" },
    h("h2", null, `Board ${slug}`),
    h("progress", { "aria-label": `Board ${slug}`, value: done, max: Math.max(total, 1) }),
    h(
      "details",
      null,
      h("summary", null, words.join(", ")),
      h("ul", { className: "hc-stack" }, lines),
    ),
  );
}
