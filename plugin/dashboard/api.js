// Calls the plugin's API, which `api.py` describes.

/** @import { Query, Reply, Tab } from "./types.js" */

import { authedFetch, createContext, useContext, useEffect, useState } from "./sdk.js";

export const API = "/api/plugins/hermesctl";

export const TabContext = createContext(/** @type {Tab | null} */ (null));

/** @returns {Tab} */
export function useTab() {
  return /** @type {Tab} */ (useContext(TabContext));
}

/**
 * Runs a command: a POST if there is a body. Whatever goes wrong becomes the reply's error.
 * @template T
 * @param {{ path: string, profile: string, body?: object, onNote: (note: string) => void }} request
 * @returns {Promise<Reply<T>>}
 */
export async function run({ path, profile, body, onNote }) {
  const headers = { "Content-Type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  try {
    const query = new URLSearchParams({ profile });
    const response = await authedFetch(`${API}/${path}?${query}`, options);
    if (!response.ok || !response.body) {
      throw new Error(`The dashboard answered ${response.status}: ${await response.text()}`);
    }
    for await (const line of lines(response.body)) {
      const event = JSON.parse(line);
      if ("note" in event) {
        onNote(event.note);
      } else {
        const { result } = event;
        return { exitCode: event.exit_code, result, errors: result.errors ?? [] };
      }
    }
    throw new Error("The connection ended before the command did");
  } catch (cause) {
    const message = cause instanceof Error ? cause.message : String(cause);
    const help = "Reload the page. A command that had started runs to its end.";
    return { exitCode: 1, result: {}, errors: [{ code: "no-reply", message, help }] };
  }
}

/** @param {ReadableStream<Uint8Array<ArrayBuffer>>} stream */
async function* lines(stream) {
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const [first, ...others] = chunk.value.split("\n");
    const parts = [unfinished + first, ...others];
    unfinished = parts.pop() ?? "";
    yield* parts;
  }
}

/**
 * Reads `path`, and again after every change.
 * @template T
 * @param {string} path
 * @param {{ profile: string, version: number }} scope
 * @returns {Query<T>}
 */
export function useQuery(path, { profile, version }) {
  const key = JSON.stringify([path, profile, version]);
  const [state, setState] = useState(/** @type {Query<T> & { key?: string }} */ ({ note: "" }));
  useEffect(() => {
    let isWanted = true;
    const update = (/** @type {Query<T>} */ query) => isWanted && setState({ ...query, key });
    run({ path, profile, onNote: (note) => update({ note }) }).then((reply) =>
      update({ note: "", reply: /** @type {Reply<T>} */ (reply) }),
    );
    return () => {
      isWanted = false;
    };
  }, [path, profile, key]);
  // An earlier answer is never shown, since its buttons would act on what is no longer so.
  return state.key === key ? state : { note: "" };
}
