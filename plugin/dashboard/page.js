// The tab: its four views, and the question and outcome of whatever action is under way.

/** @import { KeyboardEvent } from "react" */
/** @import { Action, Query, Reply, Status } from "./types.js" */

import { API, TabContext, useQuery } from "./api.js";
import { Confirm } from "./confirm.js";
import { HistoryView } from "./history.js";
import { Outcome } from "./outcome.js";
import { PlanView } from "./plan.js";
import { ReviewView } from "./review.js";
import {
  Badge,
  Button,
  Card,
  fetchJSON,
  h,
  TabsList,
  TabsTrigger,
  useEffect,
  useState,
} from "./sdk.js";
import { SyncView } from "./sync.js";
import { Errors, Progress } from "./widgets.js";

const VIEWS = { Review: ReviewView, Plan: PlanView, History: HistoryView, Sync: SyncView };
/** @typedef {keyof typeof VIEWS} ViewName */
const NAMES = /** @type {ViewName[]} */ (Object.keys(VIEWS));

/** @type {Record<string, number>} */
const STEP_BY_KEY = { ArrowLeft: -1, ArrowRight: 1 };

/** Hermes mounts the page anew when the profile is switched, and the view is to outlast that. */
let lastView = /** @type {ViewName} */ ("Review");

export default function Page() {
  const [setup, setSetup] = useState(
    /** @type {{ profile: string, isReadOnly: boolean } | null} */ (null),
  );
  const [problem, setProblem] = useState("");
  useEffect(() => {
    fetchJSON(`${API}/settings`).then(
      // Hermes puts the profile into the address only after it has mounted the page.
      (settings) => {
        const named = new URLSearchParams(location.search).get("profile") ?? "default";
        // The default profile stands for the whole home, with its boards and volumes.
        setSetup({ profile: named === "default" ? "" : named, isReadOnly: settings.read_only });
      },
      (cause) => setProblem(String(cause)),
    );
  }, []);

  if (setup) {
    return h(Tab, setup);
  }
  const help = "Restart `hermes dashboard`: it loads a plugin's API only when it starts.";
  const errors = [{ code: "no-reply", message: `The tab's API does not answer. ${problem}`, help }];
  const content = problem ? h(Errors, { errors }) : h(Progress, { label: "Loading", note: "" });
  return h("div", { className: "hc-page" }, content);
}

/** @param {{ profile: string, isReadOnly: boolean }} props */
function Tab({ profile, isReadOnly }) {
  const [view, setView] = useState(lastView);
  const [version, setVersion] = useState(0);
  const [proposed, propose] = useState(/** @type {Action | null} */ (null));
  const [outcome, setOutcome] = useState(
    /** @type {{ action: Action, reply: Reply<unknown> } | null} */ (null),
  );
  /** @type {Query<Status>} */
  const status = useQuery("status", { profile, version });

  /** @param {ViewName} name */
  function open(name) {
    lastView = name;
    setView(name);
    setOutcome(null);
  }

  /** @param {typeof outcome} latest */
  function reload(latest) {
    propose(null);
    setOutcome(latest);
    setVersion((before) => before + 1);
  }

  const toolbar = h(
    "div",
    { className: "hc-line" },
    h(ViewTabs, { view, open, status: status.reply?.result ?? {} }),
    h(
      "div",
      { className: "hc-buttons" },
      h("span", { className: "hc-dim" }, profile ? `Profile ${profile}` : "Every profile"),
      isReadOnly && h(Badge, { tone: "outline" }, "read-only"),
      h(Button, { size: "sm", ghost: true, onClick: () => reload(null) }, "Refresh"),
    ),
  );
  const panel = h(
    "div",
    { className: "hc-stack", role: "tabpanel", "aria-label": view },
    status.reply?.result.manifest === null ? h(NoManifest) : h(VIEWS[view], { status }),
  );
  const question =
    proposed &&
    h(Confirm, {
      action: proposed,
      onCancel: () => propose(null),
      onDone: (reply) => reload({ action: proposed, reply }),
    });
  return h(
    TabContext.Provider,
    { value: { profile, isReadOnly, version, propose } },
    h(
      "div",
      { className: "hc-page hc-stack" },
      toolbar,
      outcome && h(Outcome, { key: version, ...outcome }),
      panel,
      question,
    ),
  );
}

/** @param {{ view: ViewName, open: (name: ViewName) => void, status: Partial<Status> }} props */
function ViewTabs({ view, open, status }) {
  /** @type {Partial<Record<ViewName, number>>} */
  const counts = { Review: status.review?.length, Plan: status.changes?.length };

  /** @param {KeyboardEvent<HTMLElement>} event */
  function onKeyDown({ key, currentTarget }) {
    const step = STEP_BY_KEY[key];
    if (step) {
      const index = (NAMES.indexOf(view) + step + NAMES.length) % NAMES.length;
      open(NAMES[index] ?? view);
      currentTarget.querySelectorAll("button")[index]?.focus();
    }
  }

  const tabs = NAMES.map((name) => {
    const active = name === view;
    const props = {
      key: name,
      role: "tab",
      active,
      "aria-selected": active,
      tabIndex: active ? 0 : -1,
    };
    return h(
      TabsTrigger,
      { ...props, onClick: () => open(name) },
      counts[name] ? `${name} ${counts[name]}` : name,
    );
  });
  return h(TabsList, { role: "tablist", onKeyDown }, tabs);
}

function NoManifest() {
  return h(
    Card,
    { className: "hc-stack hc-padded" },
    h("h2", null, "This home has no manifest"),
    h(
      "p",
      null,
      "Write one from what is here, in a directory that you keep in git, and apply it once:",
    ),
    h("pre", null, "hermesctl init --from-home\nhermesctl apply"),
    h("p", { className: "hc-dim" }, "If the manifest has moved, apply it from its new place."),
  );
}
