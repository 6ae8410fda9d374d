// The small parts that several views have.

/** @import { FC, ReactNode } from "react" */
/** @import { Failure, Query, Tone, Warning } from "./types.js" */

import { Badge, Button, Card, Fragment, h, Input, useEffect, useState } from "./sdk.js";

/** A list shows so many rows at first, and so many more at each click. */
const PAGE_SIZE = 50;
/** In a list no longer than this, every row starts open. */
const FEW = 5;

/**
 * `1 file`, `2 files`.
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string | null} time */
export function localTime(time) {
  const format = /** @type {const} */ ({ dateStyle: "medium", timeStyle: "short" });
  return time ? new Date(time).toLocaleString(undefined, format) : "never";
}

/** @param {{ label: string, note: string }} props */
export function Progress({ label, note }) {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setSeconds((before) => before + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return h(
    "div",
    { className: "hc-stack" },
    h("p", null, `${label}…`, seconds > 1 && ` ${seconds} s`),
    h("progress", { "aria-label": label }),
    h("p", { className: "hc-dim", role: "status" }, note),
  );
}

/** @param {{ tone: Tone, children?: ReactNode }} props */
export function Notice({ tone, children }) {
  const role = tone === "destructive" ? "alert" : undefined;
  return h("div", { className: `hc-notice hc-${tone}`, role }, children);
}

/** @param {{ errors: Failure[] }} props */
export function Errors({ errors }) {
  return errors.map(({ message, help }, key) =>
    h(
      Notice,
      { key, tone: "destructive" },
      h("p", null, message),
      help && h("p", { className: "hc-dim" }, help),
    ),
  );
}

/**
 * Progress, then the errors or else what `show` makes of the result.
 * @template T
 * @param {Query<T>} query
 * @param {string} label
 * @param {(result: T) => ReactNode} show
 */
export function whenLoaded({ note, reply }, label, show) {
  if (!reply) {
    return h(Progress, { label, note });
  }
  if (reply.errors.length > 0) {
    return h(Errors, { errors: reply.errors });
  }
  return show(/** @type {T} */ (reply.result));
}

/** @param {{ warnings: Warning[] }} props */
export function Warnings({ warnings }) {
  if (warnings.length === 0) {
    return null;
  }
  const items = warnings.map(({ code, message }, key) =>
    h("li", { key }, message, h("span", { className: "hc-dim" }, ` [${code}]`)),
  );
  return h(
    "details",
    { className: "hc-notice hc-warning", open: warnings.length <= FEW },
    h("summary", null, count(warnings.length, "warning")),
    h("ul", null, items),
  );
}

/**
 * A row of a list, which opens to show `body`. That is drawn only then, since it may be long.
 * @param {{
 *   name: string, badges: [Tone, string][], summary: string, startsOpen: boolean,
 *   actions?: ReactNode, body?: () => ReactNode,
 * }} props
 */
export function Row({ name, badges, summary, startsOpen, actions, body }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const toggle = { type: "button", "aria-expanded": isOpen, onClick: () => setOpen(!isOpen) };
  const heading = h(
    body ? "button" : "div",
    { className: "hc-heading", ...(body && toggle) },
    h("strong", null, name),
    badges.map(([tone, text]) => h(Badge, { key: text, tone, className: "hc-badge" }, text)),
    h("span", { className: "hc-dim" }, summary),
  );
  return h(
    "li",
    { className: "hc-row", "aria-label": name },
    h("div", { className: "hc-line" }, heading, h("div", { className: "hc-buttons" }, actions)),
    isOpen && body && h("div", { className: "hc-stack hc-body" }, body()),
  );
}

/**
 * @template T
 * @typedef {object} ListProps
 * @property {T[]} items
 * @property {(item: T) => string} textOf The words that the filter finds an item by.
 * @property {(item: T, areFew: boolean) => ReactNode} row
 * @property {boolean} hasFilter
 */

/**
 * Draws a list. Unlike `h(List, props)`, this keeps the type of its items.
 * @template T
 * @param {ListProps<T>} props
 */
export function list(props) {
  return h(/** @type {FC<ListProps<T>>} */ (List), props);
}

/**
 * @template T
 * @param {ListProps<T>} props
 */
function List({ items, textOf, row, hasFilter }) {
  const [filter, setFilter] = useState("");
  const [limit, setLimit] = useState(PAGE_SIZE);
  const words = filter.toLowerCase().split(/\s+/);
  const matching = items.filter((item) => {
    const text = textOf(item).toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const input = h(Input, {
    type: "search",
    "aria-label": "Filter",
    placeholder: "Filter",
    value: filter,
    onChange: (event) => setFilter(event.target.value),
  });
  const rows = matching.slice(0, limit).map((item) => row(item, items.length <= FEW));
  const hidden = matching.length - rows.length;
  const showMore = () => setLimit(limit + PAGE_SIZE);
  return h(
    Fragment,
    null,
    hasFilter && input,
    rows.length > 0 ? h(Card, null, h("ul", null, rows)) : h("p", null, "Nothing matches."),
    hidden > 0 &&
      h(Button, { ghost: true, size: "sm", onClick: showMore }, `Show more (${hidden} left)`),
  );
}
