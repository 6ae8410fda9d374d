// Sync: how this machine stands with the repository.

/** @import { Action, Query, Status, Synced } from "./types.js" */

import { ActionButton } from "./confirm.js";
import { appliedLines, leftOver, rescuedLines } from "./outcome.js";
import { Card, Fragment, h } from "./sdk.js";
import { count, Errors, localTime, Progress } from "./widgets.js";

/** @type {Action<Synced>} */
const SYNC = {
  label: "Sync now",
  question: "Sync this machine?",
  effect:
    "It pulls, adopts what [sync] allows, commits, pushes and applies, for every profile. " +
    "What it pulls is applied without a plan being shown.",
  path: "sync",
  body: {},
  // A sync goes on when one of its steps fails.
  hasReport: (result) => "pulled" in result,
  tell: ({ pulled, pushed, adopted, apply, waiting, deferred, rescued }) => [
    `Pulled ${count(pulled, "commit")}, and pushed ${pushed}.`,
    ...adopted.map(({ address, summary }) => `Shared ${address}: ${summary}`),
    ...(apply ? appliedLines(apply) : []),
    ...leftOver([...waiting, ...deferred]),
    ...rescuedLines(rescued),
  ],
};

/** @param {{ status: Query<Status> }} props */
export function SyncView({ status: { note, reply } }) {
  if (!reply) {
    return h(Progress, { label: "Looking at the home", note });
  }
  // A machine that cannot make a plan still has a status, and a sync may be what mends it.
  const hasStatus = "host" in reply.result;
  return h(
    Fragment,
    null,
    h(Errors, { errors: reply.errors }),
    hasStatus && h(Facts, { status: /** @type {Status} */ (reply.result) }),
    h("div", { className: "hc-buttons" }, h(ActionButton, { action: SYNC, isMain: true })),
  );
}

/** @param {{ status: Status }} props */
function Facts({ status }) {
  const { host, labels, revision, dirty, drift, changes } = status;
  const differences =
    changes.length > 0 ? count(changes.length, "difference") : "the lock is out of date";
  const facts = {
    Host: labels.length > 0 ? `${host} (${labels.join(", ")})` : host,
    Manifest: status.manifest,
    Commit: revision
      ? `${revision.slice(0, 7)}${dirty ? ", with uncommitted changes" : ""}`
      : "not known",
    "Last sync": localTime(status.synced_at),
    "Last change": `${localTime(status.applied_at)}, generation ${status.generation}`,
    Drift: drift === null ? "not known" : drift ? differences : "none",
    "To review": String(status.review.length),
  };
  const entries = Object.entries(facts).map(([name, value]) =>
    h(Fragment, { key: name }, h("dt", { className: "hc-dim" }, name), h("dd", null, value)),
  );
  return h(Card, { className: "hc-padded" }, h("dl", null, entries));
}
