// CloudCLI, the peer that the history is measured against.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { WebSocket } from "ws";
import { z } from "zod";
import { findExecutable } from "../../src/platform/programs.ts";
import { freePort } from "../../test/support/ports.ts";
import type { World } from "../../test/support/world.ts";
import { type Subject, whileRunning } from "./subject.ts";

const PACKAGE = "@cloudcli-ai/cloudcli";
const VERSION = "1.37.3";
const FOLDER = join(tmpdir(), `codetap-bench-peer-${process.getuid?.()}`);
const Projects = z.array(z.object({ sessionMeta: z.object({ total: z.number() }) }));

export async function cloudCli(world: World): Promise<Subject> {
  const node = installPeer();
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const entry = join(FOLDER, "node_modules", PACKAGE, "dist-server", "server", "index.js");
  let token = "";
  const get = async (path: string): Promise<string> =>
    (await fetch(url + path, { headers: { authorization: `Bearer ${token}` } })).text();
  const subject: Subject = {
    url,
    spawn: () => world.sandbox.spawn([node, entry], "ignore", { env: { HOST: "127.0.0.1", SERVER_PORT: port } }),
    forgetIndex() {
      const db = new DatabaseSync(join(world.home, ".cloudcli", "auth.db"));
      db.exec("DELETE FROM sessions; DELETE FROM projects; DELETE FROM scan_state");
      db.close();
    },
    listed: async () =>
      Projects.parse(JSON.parse(await get("/api/projects"))).reduce(
        (sum, { sessionMeta }) => sum + sessionMeta.total,
        0,
      ),
    searchable: async () => undefined,
    lastPage: (id) => get(`/api/providers/sessions/${id}/messages?limit=20&offset=0`),
    search: (word) => get(`/api/providers/search/sessions?q=${encodeURIComponent(word)}`),
    events: () => new WebSocket(`ws://127.0.0.1:${port}/ws?token=${token}`),
  };
  await whileRunning(subject, async () => {
    const body = JSON.stringify({ username: "bench", password: "made-up-password" });
    const reply = await fetch(`${url}/api/auth/register`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    });
    ({ token } = z.object({ token: z.string() }).parse(await reply.json()));
  });
  return subject;
}

/** Outside the checkout, once. Returns the Node 22 that it runs on. */
export function installPeer(): string {
  fs.mkdirSync(FOLDER, { recursive: true, mode: 0o700 });
  const node = findNode22();
  const done = join(FOLDER, `installed-${VERSION}`);
  if (fs.existsSync(done)) return node;
  console.error(`Installing ${PACKAGE} ${VERSION} into ${FOLDER} (1.3 GB, once)`);
  const env = {
    ...process.env,
    PATH: dirname(node) + delimiter + process.env.PATH,
    npm_config_nodedir: dirname(dirname(node)),
  };
  const npm = (...args: string[]): unknown =>
    execFileSync("npm", [...args, "--prefix", FOLDER, "--loglevel=error"], {
      cwd: FOLDER,
      env,
      stdio: ["ignore", 2, 2],
    });
  npm("install", "--ignore-scripts", "--no-audit", "--no-fund", `${PACKAGE}@${VERSION}`);
  // Only the packages that it cannot run without get to run their scripts.
  npm("rebuild", "better-sqlite3", "bcrypt", "node-pty", "@vscode/ripgrep");
  fs.writeFileSync(done, "");
  return node;
}

function findNode22(): string {
  if (process.env.PEER_NODE) return process.env.PEER_NODE;
  if (process.version.startsWith("v22.")) return process.execPath;
  const node = join(FOLDER, "node22", "bin", "node");
  if (fs.existsSync(node)) return node;
  const micromamba = findExecutable("micromamba", process.env.PATH);
  if (!micromamba) throw new Error("The peer needs Node 22. Set PEER_NODE to its path, or install micromamba.");
  execFileSync(micromamba, ["create", "-qy", "-p", join(FOLDER, "node22"), "-c", "conda-forge", "nodejs=22"], {
    stdio: ["ignore", 2, 2],
  });
  return node;
}
