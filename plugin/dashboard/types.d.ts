// What Hermes lends to a tab, and the parts of hermesctl's JSON that the tab reads.

import type * as React from "react";

export type Tone = "destructive" | "outline" | "secondary" | "success" | "warning";

type Component<Tag extends keyof React.JSX.IntrinsicElements, Own = object> = React.FC<
  Omit<React.ComponentProps<Tag>, keyof Own> & Own
>;

declare global {
  interface Window {
    __HERMES_PLUGINS__: { register(name: string, page: React.FC): void };
    __HERMES_PLUGIN_SDK__: {
      React: typeof React;
      authedFetch(path: string, options: RequestInit): Promise<Response>;
      fetchJSON(path: string): Promise<{ read_only: boolean }>;
      components: {
        Badge: Component<"span", { tone: Tone }>;
        Button: Component<
          "button",
          { size: string; outlined?: boolean; ghost?: boolean; destructive?: boolean }
        >;
        Card: Component<"div">;
        Input: Component<"input">;
        TabsList: Component<"div">;
        TabsTrigger: Component<"button", { active: boolean }>;
      };
    };
  }
}

export interface Tab {
  /** Empty for the whole home. */
  profile: string;
  isReadOnly: boolean;
  /** Goes up after each action and each refresh. */
  version: number;
  propose(action: Action): void;
}

/** Something that changes the home or the repository, and has the result `T`. */
export interface Action<T = unknown> {
  label: string;
  question: string;
  effect: string;
  isDestructive?: boolean;
  path: string;
  body: object;
  /** Whether a run that had errors has a result too. */
  hasReport?(result: object): boolean;
  /** The result, a sentence to a line. */
  tell(result: T): string[];
}

export interface Reply<T> {
  exitCode: number;
  /** Whole, unless there are errors. */
  result: Partial<T>;
  errors: Failure[];
}

export interface Query<T> {
  /** The last thing that the command said while it ran. */
  note: string;
  reply?: Reply<T>;
}

export interface Failure {
  code: string;
  message: string;
  help: string | null;
}

export interface Warning {
  code: string;
  message: string;
}

export interface Skipped {
  address: string;
  reason: string;
}

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted";
  binary: boolean;
  executable?: boolean;
  added: number;
  removed: number;
  diff?: string;
}

export interface Review {
  items: Item[];
  warning_details: Warning[];
}

export interface Item {
  address: string;
  status: "edited" | "created" | "installed" | "removed" | "pending";
  origin: string;
  id?: string;
  summary?: string;
  use_count?: number;
  view_count?: number;
  patch_count?: number;
  last_used_at?: string | null;
  files: FileChange[];
  hint?: string;
  adoptable: boolean;
  mergeable: boolean;
}

export interface Plan {
  fingerprint: string;
  summary: Record<
    "create" | "update" | "delete" | "claim" | "forget" | "conflict" | "unchanged",
    number
  >;
  lock: string[];
  changes: Change[];
  boards: Board[];
  warning_details: Warning[];
}

/** Of a plan, or with fewer fields of a generation. */
export interface Change {
  address: string;
  action: string;
  reason: string;
  runs_code: boolean;
  files: FileChange[];
  kind?: string;
  held_by?: string;
  hints?: string[];
  source_files?: FileChange[];
}

export interface Board {
  slug: string;
  progress: Record<"total" | "done" | "running" | "waiting" | "failed" | "held", number>;
  tasks: {
    key: string;
    title: string;
    status_after: string;
    stop: { kind: string; reason: string } | null;
  }[];
}

export interface Applied extends Plan {
  applied: number;
  generation: number | null;
  rescued: string[];
}

export interface Adopted {
  adopted: { address: string; file: string }[];
  skipped: Skipped[];
  rescued: string[];
}

export interface Merged {
  merged: { address: string }[];
  left: Skipped[];
  rescued: string[];
}

export interface Generation {
  number: number;
  time: string;
  cause: string;
  revision: string | null;
  changes: Record<string, string[]>;
}

export interface Status {
  host: string;
  labels: string[];
  manifest: string | null;
  revision: string | null;
  dirty: boolean;
  generation: number;
  applied_at: string | null;
  synced_at: string | null;
  drift: boolean | null;
  changes: unknown[];
  review: unknown[];
}

export interface Synced {
  pulled: number;
  pushed: number;
  adopted: { address: string; summary: string }[];
  apply: Applied | null;
  waiting: Skipped[];
  deferred: Skipped[];
  rescued: string[];
}
