// History: what each generation changed, and the way back to it.

/** @import { Change, Generation, Plan } from "./types.js" */

import { useQuery, useTab } from "./api.js";
import { ChangeList, PlanBody } from "./plan.js";
import { Button, Fragment, h, useEffect, useRef, useState } from "./sdk.js";
import { list, localTime, Row, whenLoaded } from "./widgets.js";

export function HistoryView() {
  const tab = useTab();
  // After any change the list comes back, since the plan that was open is then of the past.
  const history = h(History, { key: tab.version });
  const scope = `A generation is of the whole home. A rollback changes only ${tab.profile}.`;
  return h(Fragment, null, tab.profile && h("p", { className: "hc-dim" }, scope), history);
}

function History() {
  const query = useQuery("history", useTab());
  const [target, setTarget] = useState(/** @type {number | null} */ (null));
  if (target !== null) {
    return h(Rollback, { number: target, onLeave: () => setTarget(null) });
  }
  return whenLoaded(
    query,
    "Reading the history",
    (/** @type {{ generations: Generation[] }} */ history) => {
      const items = history.generations.toSorted((a, b) => b.number - a.number);
      if (items.length === 0) {
        return h("p", null, "Nothing has been applied yet.");
      }
      const row = (/** @type {Generation} */ generation) => {
        const { number, cause } = generation;
        const isCurrent = generation === items[0];
        const button = { size: "sm", outlined: true, onClick: () => setTarget(number) };
        return h(Row, {
          key: number,
          name: `Generation ${number}`,
          badges: [[isCurrent ? "success" : "outline", isCurrent ? `current: ${cause}` : cause]],
          summary: summary(generation),
          startsOpen: isCurrent,
          actions: !isCurrent && h(Button, button, "Plan a rollback"),
          body: () => h(Changes, { number }),
        });
      };
      return list({ items, textOf, row, hasFilter: items.length > 1 });
    },
  );
}

/** @param {Generation} generation */
function summary({ time, revision, changes }) {
  const counts = Object.entries(changes).map(
    ([action, addresses]) => `${action} ${addresses.length}`,
  );
  return [localTime(time), revision?.slice(0, 7), counts.join(", ")].filter(Boolean).join(" · ");
}

/** @param {Generation} generation */
function textOf(generation) {
  const addresses = Object.values(generation.changes).flat().join(" ");
  return `${generation.number} ${generation.cause} ${summary(generation)} ${addresses}`;
}

/** @param {{ number: number }} props */
function Changes({ number }) {
  const query = useQuery(`history/${number}`, useTab());
  return whenLoaded(
    query,
    "Comparing",
    (/** @type {{ differences: Change[] }} */ { differences }) =>
      differences.length === 0
        ? h("p", { className: "hc-dim" }, "It declares the same as the one before it.")
        : h(ChangeList, { changes: differences, hasFilter: false }),
  );
}

/** @param {{ number: number, onLeave: () => void }} props */
function Rollback({ number, onLeave }) {
  const path = `rollback/${number}`;
  const heading = useRef(/** @type {HTMLHeadingElement | null} */ (null));
  useEffect(() => heading.current?.focus(), []);
  const question = `Roll back to generation ${number}?`;
  return h(
    Fragment,
    null,
    h(
      "div",
      { className: "hc-line" },
      h("h2", { ref: heading, tabIndex: -1 }, `Back to generation ${number}`),
      h(Button, { size: "sm", ghost: true, onClick: onLeave }, "All generations"),
    ),
    h(
      "p",
      { className: "hc-dim" },
      "The manifest stays as it is, so the next apply or sync undoes this.",
    ),
    whenLoaded(useQuery(path, useTab()), "Planning", (/** @type {Plan} */ plan) =>
      h(PlanBody, { plan, label: "Roll back", question, path }),
    ),
  );
}
