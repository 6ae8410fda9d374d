// The tab, in the real dashboard. The tests share one home, and each leaves it in step.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, afterEach, before, test } from "node:test";
import { Site, skill } from "./site.js";

const MANIFEST = `version = 2
bundled_skills = "opt-out"

[plugins]
hermesctl = "builtin"

[skills]
runbook = "./skills/runbook"
notes = "./skills/notes"

[profiles.work]
inherit = false

[labels.canary.config]
canary = true

[sync]
adopt = ["skill.*"]
`;
const API = "/api/plugins/hermesctl";

let site;

before(async () => {
  const files = {
    "hermes.toml": MANIFEST,
    "skills/runbook/SKILL.md": skill("runbook", "Restart the worker."),
    "skills/notes/SKILL.md": skill("notes", "Write it down."),
  };
  site = await Site.create(files, ["--label", "canary"]);
  await site.start();
});
afterEach(() => Promise.all(site.browser.contexts().map((context) => context.close())));
after(() => site?.stop());

function row(page, name) {
  return page.getByRole("listitem", { name, exact: true });
}

/** Presses a button, says yes, and returns what the tab then says. */
async function act(page, place, name) {
  await place.getByRole("button", { name, exact: true }).click();
  await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  return page.locator(".hc-outcome").innerText();
}

/** Calls the API as the page does, with Hermes's token. */
function call(page, path, body) {
  const headers = { "Content-Type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  return page.evaluate(
    async ([url, options]) => {
      const response = await window.__HERMES_PLUGIN_SDK__.authedFetch(url, options);
      return { status: response.status, text: await response.text() };
    },
    [`${API}/${path}`, options],
  );
}

test("the plan is for the machine that the last apply was for", async () => {
  const page = await site.open("Plan");
  await page.getByText("No changes.").waitFor();
  assert.equal(await page.getByRole("button", { name: "Apply" }).count(), 0);
});

test("an edit that is kept is in the repository, and one that is not confirmed is not", async () => {
  site.append("home/skills/runbook/SKILL.md", "Drain the queue first.\n");
  site.write("home/skills/.usage.json", JSON.stringify({ runbook: { use_count: 7 } }));
  const page = await site.open("Review");
  const item = row(page, "skill.runbook");
  await item.getByText("+Drain the queue first.").waitFor();
  await item.getByText("used 7 times").waitFor();

  await item.getByRole("button", { name: "Keep" }).click();
  await page.getByRole("button", { name: "Cancel" }).click();
  assert.doesNotMatch(site.read("repo/skills/runbook/SKILL.md"), /Drain/);

  assert.match(await act(page, item, "Keep"), /Kept skill\.runbook/);
  assert.match(site.read("repo/skills/runbook/SKILL.md"), /Drain the queue first/);
  await page.getByText("Nothing to review").waitFor();
});

test("discard and ignore act on their own item, whatever its name matches", async () => {
  site.write("home/skills/draft-a/SKILL.md", skill("draft-a", "One."));
  site.write("home/skills/draft-?/SKILL.md", skill("other", "Two."));
  const page = await site.open("Review");
  assert.match(await act(page, row(page, "skill.draft-?"), "Discard"), /Discarded.*A copy is in/s);
  assert.ok(!site.exists("home/skills/draft-?"));

  await act(page, row(page, "skill.draft-a"), "Ignore");
  await page.getByText("Nothing to review").waitFor();
  assert.ok(site.exists("home/skills/draft-a/SKILL.md"));
  assert.match(site.read("repo/hermes.toml"), /default:skill\.draft-a/);
});

test("a conflict shows both sides, and is settled for the one that is chosen", async () => {
  for (const [side, winner] of [
    ["Prefer this machine", "Here"],
    ["Prefer the source", "There"],
  ]) {
    site.write("home/skills/notes/SKILL.md", skill("notes", `Here. ${side}`));
    site.write("repo/skills/notes/SKILL.md", skill("notes", `There. ${side}`));
    const page = await site.open("Review");
    const item = row(page, "skill.notes");
    await item.getByText("+Here.").waitFor();
    await item.getByText("+There.").waitFor();
    assert.match(await act(page, item, side), /Merged skill\.notes/);
    for (const place of ["home", "repo"]) {
      assert.equal(
        site.read(`${place}/skills/notes/SKILL.md`),
        skill("notes", `${winner}. ${side}`),
      );
    }
  }
});

test("apply refuses a plan that has gone stale, carries out the new one, and rolls back", async () => {
  site.append("repo/skills/runbook/SKILL.md", "Page the owner.\n");
  const page = await site.open("Plan");
  await page.getByText("+Page the owner.").waitFor();
  site.append("repo/skills/runbook/SKILL.md", "Nobody has seen this.\n");
  assert.match(await act(page, page, "Apply"), /the plan is stale/);
  assert.doesNotMatch(site.read("home/skills/runbook/SKILL.md"), /Page the owner/);

  await page.getByText("+Nobody has seen this.").waitFor();
  const [, number] = (await act(page, page, "Apply")).match(/Applied 1 change as generation (\d+)/);
  assert.match(site.read("home/skills/runbook/SKILL.md"), /Nobody has seen this/);
  await page.getByText("No changes.").waitFor();

  await page.getByRole("tab", { name: "History" }).click();
  await row(page, `Generation ${number}`).getByText("+Page the owner.").waitFor();
  await row(page, `Generation ${number - 1}`)
    .getByText("Plan a rollback")
    .click();
  await page.getByText("-Page the owner.").waitFor();
  assert.match(await act(page, page, "Roll back"), /Applied 1 change/);
  assert.doesNotMatch(site.read("home/skills/runbook/SKILL.md"), /Page the owner/);
  site.hermesctl("apply", "--yes", "--same-machine");
});

test("sync pushes what the agent has learned", async () => {
  site.git("add", ".");
  site.git("commit", "-m", "By hand");
  site.append("home/skills/notes/SKILL.md", "Date each note.\n");
  const page = await site.open("Sync");
  await page.getByText("never").waitFor();
  assert.match(await act(page, page, "Sync now"), /Shared skill\.notes/);
  assert.match(site.git("show", "origin/main:skills/notes/SKILL.md"), /Date each note/);
  await page.getByText(site.git("rev-parse", "HEAD").slice(0, 7)).waitFor();
});

test("markup in a skill is shown as text, and runs and loads nothing", async () => {
  const markup = `<img src="/planted" onerror="window.ran = 1"><script>window.ran = 1</script>`;
  const name = "<img src=planted onerror=ran=1>";
  site.write(`home/skills/${name}/SKILL.md`, skill("markup", `${markup}\n\u202egnp.exe`));
  site.write(`home/skills/${name}/${name}.md`, markup);
  const page = await site.open("Review");
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.getByRole("button", { name: "Refresh" }).click();
  await page.getByText(`+${markup}`).first().waitFor();
  await page.getByText("+\\u{202e}gnp.exe").waitFor();
  assert.equal(await page.locator(".hc-page :is(img, script)").count(), 0);

  assert.ok((await act(page, row(page, `skill.${name}`), "Discard")).includes(name));
  assert.equal(await page.evaluate(() => window.ran), undefined);
  assert.ok(requests.some((url) => url.includes(API)));
  assert.deepEqual(
    requests.filter((url) => url.includes("planted")),
    [],
  );
});

test("it follows the profile switcher", async () => {
  site.write("home/skills/mine/SKILL.md", skill("mine", "At the top."));
  site.write("home/profiles/work/skills/theirs/SKILL.md", skill("theirs", "At work."));
  const page = await site.open("Review");
  await row(page, "skill.mine").waitFor();
  await page.getByRole("combobox").first().click();
  await page.getByRole("option", { name: "work" }).click();
  await page.locator(".hc-page").getByText("Profile work").waitFor();
  await row(page, "work:skill.theirs").waitFor();
  assert.equal(await row(page, "skill.mine").count(), 0);
  await act(page, row(page, "work:skill.theirs"), "Discard");
  assert.ok(!site.exists("home/profiles/work/skills/theirs"));
  site.hermesctl("discard", "mine");
});

test("it works by keyboard, at a phone's width, with a long list", async () => {
  for (let number = 100; number < 220; number++) {
    site.write(`home/skills/many-${number}/SKILL.md`, skill(`many-${number}`, "wide".repeat(80)));
  }
  const page = await site.open("Plan", { viewport: { width: 375, height: 700 } });
  await page.keyboard.press("ArrowLeft");
  await page.getByText("Show more (70 left)").waitFor();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tab", "Tab");
  await page.keyboard.type("many-207");
  await press("Tab", "Enter");
  await page.getByText("+widewide").waitFor();
  assert.ok(
    await page
      .locator(".hc-page")
      .evaluate((it) => it.scrollWidth <= it.clientWidth && it.clientWidth <= 375),
  );

  await press("Tab", "Tab", "Enter");
  await page.getByRole("dialog", { name: "Discard skill.many-207?" }).waitFor();
  await press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await press("Enter");
  await page.getByRole("dialog").waitFor();
  await press("Tab", "Enter");
  await page.locator(".hc-outcome:focus").waitFor();
  assert.ok(!site.exists("home/skills/many-207") && site.exists("home/skills/many-206"));
  site.hermesctl("discard", "many-*");
});

test("an action that has to wait says for what", async () => {
  site.append("repo/skills/notes/SKILL.md", "Wait for it.\n");
  const page = await site.open("Plan");
  await page.getByRole("button", { name: "Apply" }).click();
  const hold =
    "import fcntl, sys; f = open(sys.argv[1]); fcntl.flock(f, fcntl.LOCK_EX); print(flush=True); sys.stdin.read()";
  const holder = spawn("python3", ["-c", hold, `${site.root}/home/.hermesctl/lock`]);
  try {
    await once(holder.stdout, "data");
    await page.getByRole("dialog").getByRole("button", { name: "Apply" }).click();
    await page.getByRole("dialog").getByText("Waiting for").waitFor();
    await page.getByRole("dialog").getByRole("progressbar").waitFor();
  } finally {
    holder.stdin.end();
  }
  assert.match(await page.locator(".hc-outcome").innerText(), /Applied 1 change/);
});

test("a request without Hermes's token gets 401", async () => {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: '{"confirmed": true}',
  };
  for (const [path, options] of [["review"], ["plan"], ["settings"], ["sync", post]]) {
    assert.equal((await fetch(`${site.url}${API}/${path}`, options)).status, 401, path);
  }
});

test("the API takes no option or path, and changes nothing without a confirmed POST", async () => {
  site.write("home/skills/stays/SKILL.md", skill("stays", "Here."));
  site.write("other/hermes.toml", "config.planted = 1");
  const [page, other] = [await site.open("Review"), `${site.root}/other/hermes.toml`];
  const address = "skill.stays";
  for (const [path, body] of [
    ["review/discard", { address }],
    ["review/discard", { address, confirmed: false }],
    ["review/discard", { address, confirmed: true, file: other }],
    ["review/gc", { address, confirmed: true }],
    ["apply", { fingerprint: `x --file=${other}`, confirmed: true }],
    ["merge", { address, side: `file=${other}`, confirmed: true }],
    ["history/--help"],
  ]) {
    assert.equal((await call(page, path, body)).status, 422, path);
  }
  // Later versions of Hermes refuse such a profile before the plugin sees it.
  assert.ok([400, 422].includes((await call(page, "plan?profile=../../other")).status));
  const asGet = await call(page, `review/discard?address=${address}`);
  assert.ok([404, 405].includes(asGet.status), JSON.stringify(asGet));
  assert.doesNotMatch((await call(page, `plan?file=${other}`)).text, /planted/);
  const asOption = await call(page, "review/adopt", { address: "--all", confirmed: true });
  assert.match(asOption.text, /`--all` is not an address/);
  assert.ok(site.exists("home/skills/stays") && !site.exists("repo/skills/stays"));
});

test("a setting makes it read-only", async () => {
  const manifest = site.read("repo/hermes.toml");
  site.append("repo/hermes.toml", "\n[config]\nplugins.entries.hermesctl.read_only = true\n");
  site.hermesctl("apply", "--yes", "--same-machine");
  site.write("home/skills/stays/SKILL.md", skill("stays", "Here."));
  const page = await site.open("Review");
  await row(page, "skill.stays").waitFor();
  assert.equal(await page.getByRole("button", { name: "Discard" }).count(), 0);
  for (const path of ["review/discard", "merge", "apply", "rollback/1", "sync"]) {
    assert.equal((await call(page, path, { address: "stays", confirmed: true })).status, 403, path);
  }
  assert.ok(site.exists("home/skills/stays"));
  site.write("repo/hermes.toml", manifest);
  site.hermesctl("apply", "--yes", "--same-machine");
});

test("with no manifest, or no hermesctl, it says what to do", async () => {
  for (const [missing, advice] of [
    ["repo", "hermesctl init --from-home"],
    ["hermesctl", "name it in HERMESCTL_BIN"],
  ]) {
    site.move(missing, "away");
    try {
      await (await site.open("Review")).getByText(advice).waitFor();
    } finally {
      site.move("away", missing);
    }
  }
});
