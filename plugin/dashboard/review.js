// Review: what the agent has edited, made or has waiting.

/** @import { Action, Adopted, Applied, Item, Merged, Plan, Review, Tone } from "./types.js" */

import { useQuery, useTab } from "./api.js";
import { ActionButton } from "./confirm.js";
import { Files, fileNote } from "./diff.js";
import { leftOver, rescuedLines } from "./outcome.js";
import { Fragment, h } from "./sdk.js";
import { count, list, localTime, Row, Warnings, whenLoaded } from "./widgets.js";

/** @type {Record<Item["status"], [Tone, string]>} The badge's tone, and the word before the origin. */
const STATUSES = {
  edited: ["warning", "From"],
  created: ["success", "By"],
  installed: ["success", "From"],
  removed: ["destructive", "From"],
  pending: ["secondary", "Asked for in"],
};

export function ReviewView() {
  return whenLoaded(
    useQuery("review", useTab()),
    "Looking at the home",
    (/** @type {Review} */ review) =>
      h(
        Fragment,
        null,
        h(Warnings, { warnings: review.warning_details }),
        review.items.length === 0
          ? h("p", null, "Nothing to review. What the agent edits or makes will be here.")
          : list({ items: review.items, textOf, row, hasFilter: review.items.length > 1 }),
      ),
  );
}

/** @param {Item} item */
function textOf(item) {
  return `${item.address} ${item.status} ${item.mergeable ? "conflict" : ""} ${summary(item)}`;
}

/** @param {Item} item */
function summary({ summary, files, use_count }) {
  const [only] = files.length === 1 ? files : [];
  const changes = only
    ? `${only.path} ${fileNote(only)}`
    : files.length > 0 && count(files.length, "file");
  const uses = use_count !== undefined && `used ${count(use_count, "time")}`;
  return [summary, changes, uses].filter(Boolean).join(" · ");
}

/**
 * @param {Item} item
 * @param {boolean} areFew
 */
function row(item, areFew) {
  /** @type {[Tone, string][]} */
  const badges = [[STATUSES[item.status][0], item.status]];
  if (item.mergeable) {
    badges.push(["destructive", "conflict"]);
  }
  return h(Row, {
    key: `${item.address} ${item.status} ${item.id}`,
    name: item.address,
    badges,
    summary: summary(item),
    startsOpen: areFew,
    actions: actionsFor(item).map((action) => h(ActionButton, { key: action.label, action })),
    body: () => h(Details, { item }),
  });
}

/** @param {{ item: Item }} props */
function Details({ item }) {
  const facts = [`${STATUSES[item.status][1]} ${item.origin}.`];
  if (item.view_count !== undefined && item.patch_count !== undefined) {
    facts.push(
      `Viewed ${count(item.view_count, "time")}, patched ${count(item.patch_count, "time")}.`,
    );
  }
  if (item.last_used_at) {
    facts.push(`Last used ${localTime(item.last_used_at)}.`);
  }
  return h(
    Fragment,
    null,
    h("p", { className: "hc-dim" }, facts.join(" ")),
    !item.adoptable && item.hint && h("p", null, item.hint),
    h(Files, { files: item.files, heading: item.mergeable ? "On this machine" : undefined }),
    item.mergeable && h(SourceSide, { address: item.address }),
  );
}

/**
 * Only a plan has the other side of a conflict, since that may take a fetch.
 * @param {{ address: string }} props
 */
function SourceSide({ address }) {
  return whenLoaded(
    useQuery("plan", useTab()),
    "Reading its source",
    (/** @type {Plan} */ plan) => {
      const change = plan.changes.find((change) => change.address === address);
      return h(Files, { files: change?.source_files ?? [], heading: "In its source" });
    },
  );
}

/**
 * @param {Item} item
 * @returns {Action[]}
 */
function actionsFor({ address, status, adoptable, mergeable }) {
  // Only Hermes can approve or reject a write that waits.
  if (status === "pending") {
    return [];
  }
  const others = [discard(address), ignore(address)];
  if (mergeable) {
    return [prefer(address, "ours"), prefer(address, "theirs"), ...others];
  }
  return adoptable ? [keep(address), ...others] : others;
}

/**
 * @param {string} address
 * @returns {Action<Adopted>}
 */
function keep(address) {
  return {
    label: "Keep",
    question: `Keep ${address}?`,
    effect: "It is written into the repository as it is now. Commit it or sync to share it.",
    path: "review/adopt",
    body: { address },
    tell: ({ adopted, skipped, rescued }) => [
      ...adopted.map((one) => `Kept ${one.address} in ${one.file}.`),
      ...leftOver(skipped),
      ...rescuedLines(rescued),
    ],
  };
}

/**
 * @param {string} address
 * @returns {Action<Applied>}
 */
function discard(address) {
  return {
    label: "Discard",
    question: `Discard ${address}?`,
    effect: "The home goes back to what the manifest says. A copy of what goes is kept.",
    isDestructive: true,
    path: "review/discard",
    body: { address },
    tell: ({ applied, rescued }) => [
      applied > 0
        ? `Discarded ${address}.`
        : `${address} could not be discarded. The plan says why.`,
      ...rescuedLines(rescued),
    ],
  };
}

/**
 * @param {string} address
 * @returns {Action}
 */
function ignore(address) {
  return {
    label: "Ignore",
    question: `Ignore ${address}?`,
    effect: "It stays in the home. The manifest's policy.ignore keeps it out of later reviews.",
    path: "review/ignore",
    body: { address },
    tell: () => [`Added ${address} to policy.ignore.`],
  };
}

/**
 * @param {string} address
 * @param {"ours" | "theirs"} side
 * @returns {Action<Merged>}
 */
function prefer(address, side) {
  const name = side === "ours" ? "this machine" : "the source";
  return {
    label: `Prefer ${name}`,
    question: `Merge ${address}, and prefer ${name}?`,
    effect: `The changes of both sides are merged. Where both change the same lines, ${name} wins.`,
    path: "merge",
    body: { address, side },
    tell: ({ merged, left, rescued }) => [
      ...merged.map((one) => `Merged ${one.address}.`),
      ...leftOver(left),
      ...rescuedLines(rescued),
    ],
  };
}
