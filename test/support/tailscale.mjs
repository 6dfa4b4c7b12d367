#!/usr/bin/env node
// A stand-in for the `tailscale` command, after its manual and the JSON of its `ipn.ServeConfig`. The real one was never run.
// Its state is ~/tailscale.json: {status, serve, denied?, calls}.
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const path = join(process.env.HOME ?? "", "tailscale.json");
const state = JSON.parse(readFileSync(path, "utf8"));
const line = process.argv.slice(2).join(" ");
const [, port, target] = /^serve --bg --https=(\d+) (http:\/\/\S+)$/.exec(line) ?? [];
const [, ended] = /^serve --https=(\d+) --set-path=\/ off$/.exec(line) ?? [];
const [, held, heldTarget] = /^serve --https=(\d+) (http:\/\/\S+)$/.exec(line) ?? [];
state.calls.push(line);

if (process.env.TAILSCALE_BE_CLI !== "1") {
  // The Mac app's program, run with no terminal.
  console.error("The Tailscale GUI failed to start");
  process.exitCode = 1;
} else if (line === "status --json") {
  console.log(JSON.stringify(state.status));
} else if (line === "serve status --json") {
  // A setting of the foreground lasts as long as its command.
  const lasting = readdirSync(process.env.HOME ?? "")
    .flatMap((name) => /^serve-(\d+)\.json$/.exec(name)?.[1] ?? [])
    .filter(isAlive);
  const Foreground = Object.fromEntries(lasting.map((pid) => [pid, JSON.parse(readFileSync(heldPath(pid), "utf8"))]));
  console.log(JSON.stringify(lasting.length > 0 ? { ...state.serve, Foreground } : state.serve));
} else if (held && !state.denied) {
  const Web = { [`${state.status.Self.DNSName.slice(0, -1)}:${held}`]: { Handlers: { "/": { Proxy: heldTarget } } } };
  writeWhole(heldPath(process.pid), { TCP: { [held]: { HTTPS: true } }, Web });
  setInterval(() => undefined, 60_000);
} else if (ended) {
  delete state.serve.TCP[ended];
  delete state.serve.Web[`${state.status.Self.DNSName.slice(0, -1)}:${ended}`];
} else if (!port || state.denied) {
  console.error(port || held ? "sending serve config: Access denied: serve config denied" : `unknown command: ${line}`);
  process.exitCode = 1;
} else {
  // Like the real one, it replaces what was there without asking.
  const name = state.status.Self.DNSName.slice(0, -1);
  state.serve = {
    TCP: { ...state.serve.TCP, [port]: { HTTPS: true } },
    Web: { ...state.serve.Web, [`${name}:${port}`]: { Handlers: { "/": { Proxy: target } } } },
  };
}
writeWhole(path, state);

/** @param {string | number} pid */
function heldPath(pid) {
  return join(process.env.HOME ?? "", `serve-${pid}.json`);
}

/** @param {string} pid */
function isAlive(pid) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}

/**
 * @param {string} file
 * @param {object} value
 */
function writeWhole(file, value) {
  writeFileSync(`${file}.${process.pid}`, JSON.stringify(value));
  renameSync(`${file}.${process.pid}`, file);
}
