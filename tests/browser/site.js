// A scratch home and repository, with the real `hermes dashboard` on them and Chromium looking at it.
//
// HERMESCTL_TEST_VENV names Hermes's virtual environment, and HERMESCTL_BIN the built program.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { chromium } from "playwright-core";

const target = path.resolve(process.env.CARGO_TARGET_DIR ?? "target");
const venv = process.env.HERMESCTL_TEST_VENV ?? path.join(target, "tmp/hermes-agent-0.19.0");
const program = process.env.HERMESCTL_BIN ?? path.join(target, "debug/hermesctl");

export function skill(name, body) {
  return `---\nname: ${name}\ndescription: What there is to know about ${name}.\n---\n\n${body}\n`;
}

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const places = process.env.PATH.split(":").flatMap((dir) =>
    names.map((it) => path.join(dir, it)),
  );
  return places.find(fs.existsSync) ?? assert.fail("there is no Chromium on PATH");
}

async function listen(onConnection) {
  const server = net.createServer(onConnection).listen(0, "127.0.0.1");
  await once(server, "listening");
  return server;
}

/** Hermes prints its port once it listens. This fails if it ends first, or takes two minutes. */
function announcedPort(dashboard) {
  return new Promise((resolve, reject) => {
    let output = "";
    const fail = () => reject(new Error(`the dashboard did not start:\n${output}`));
    dashboard.once("close", fail);
    AbortSignal.timeout(120_000).addEventListener("abort", fail);
    for (const stream of [dashboard.stdout, dashboard.stderr]) {
      stream.on("data", (text) => {
        output += text;
        const ready = output.match(/HERMES_DASHBOARD_READY port=(\d+)\s/);
        if (ready) resolve(ready[1]);
      });
    }
  });
}

export class Site {
  /** `files` go into the repository, which is then committed, pushed and applied. */
  static async create(files, applyOptions = []) {
    const site = new Site();
    site.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "hermesctl-tab-")));
    // Hermes calls outside hosts by default. They all lead here, and get nowhere.
    site.proxy = (await listen((socket) => socket.destroy())).unref();
    const proxy = `http://127.0.0.1:${site.proxy.address().port}`;
    site.env = {
      PATH: process.env.PATH,
      HOME: site.root,
      HERMES_HOME: path.join(site.root, "home"),
      HERMESCTL_BIN: path.join(site.root, "hermesctl"),
      HTTPS_PROXY: proxy,
      HTTP_PROXY: proxy,
      NO_PROXY: "127.0.0.1",
    };
    fs.symlinkSync(program, site.env.HERMESCTL_BIN);
    site.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    for (const [name, text] of Object.entries(files)) site.write(`repo/${name}`, text);
    site.hermesctl("lock");
    site.git("init", "--bare", "--initial-branch=main", "../origin.git");
    site.git("init", "--initial-branch=main");
    site.git("add", ".");
    site.git("commit", "-m", "Start");
    site.git("remote", "add", "origin", path.join(site.root, "origin.git"));
    site.git("push", "--set-upstream", "origin", "main");
    site.hermesctl("apply", "--yes", ...applyOptions);
    return site;
  }

  async start() {
    const options = ["--port", "0", "--no-open", "--skip-build"];
    this.dashboard = spawn(path.join(venv, "bin/hermes"), ["dashboard", ...options], {
      cwd: this.root,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.url = `http://127.0.0.1:${await announcedPort(this.dashboard)}`;
    this.browser = await chromium.launch({
      executablePath: findChromium(),
      args: [`--proxy-server=${this.env.HTTP_PROXY}`],
    });
  }

  async stop() {
    await this.browser?.close();
    if (this.dashboard?.kill("SIGKILL")) await once(this.dashboard, "exit");
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  /** A new window on one view of the tab. */
  async open(view, { query = "", viewport = { width: 1280, height: 800 } } = {}) {
    const page = await this.browser.newPage({ viewport });
    await page.goto(`${this.url}/hermesctl${query}`);
    await page.getByRole("tab", { name: view }).click();
    return page;
  }

  run(command, args) {
    const options = { cwd: path.join(this.root, "repo"), env: this.env, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync(command, args, options);
    assert.equal(status, 0, `${command} ${args.join(" ")}\n${stdout}${stderr}`);
    return stdout;
  }

  hermesctl(...args) {
    return this.run(program, args);
  }

  git(...args) {
    return this.run("git", args);
  }

  read(name) {
    return fs.readFileSync(path.join(this.root, name), "utf8");
  }

  exists(name) {
    return fs.existsSync(path.join(this.root, name));
  }

  write(name, text) {
    fs.mkdirSync(path.dirname(path.join(this.root, name)), { recursive: true });
    fs.writeFileSync(path.join(this.root, name), text);
  }

  append(name, text) {
    this.write(name, this.read(name) + text);
  }

  move(from, to) {
    fs.renameSync(path.join(this.root, from), path.join(this.root, to));
  }
}
