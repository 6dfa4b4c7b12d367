#!/usr/bin/env node
// A stand-in for the `tailscale` command, after its manual and the JSON of its `ipn.ServeConfig`. The real one was never run.
// Its state is ~/tailscale.json: {status, serve, denied?, calls}.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const path = join(process.env.HOME ?? "", "tailscale.json");
const state = JSON.parse(readFileSync(path, "utf8"));
const line = process.argv.slice(2).join(" ");
const [, port, target] = /^serve --bg --https=(\d+) (http:\/\/\S+)$/.exec(line) ?? [];
const [, ended] = /^serve --https=(\d+) --set-path=\/ off$/.exec(line) ?? [];
state.calls.push(line);

if (process.env.TAILSCALE_BE_CLI !== "1") {
  // The Mac app's program, run with no terminal.
  console.error("The Tailscale GUI failed to start");
  process.exitCode = 1;
} else if (line === "status --json") {
  console.log(JSON.stringify(state.status));
} else if (line === "serve status --json") {
  console.log(JSON.stringify(state.serve));
} else if (ended) {
  delete state.serve.TCP[ended];
  delete state.serve.Web[`${state.status.Self.DNSName.slice(0, -1)}:${ended}`];
} else if (!port || state.denied) {
  console.error(port ? "sending serve config: Access denied: serve config denied" : `unknown command: ${line}`);
  process.exitCode = 1;
} else {
  // Like the real one, it replaces what was there without asking.
  const name = state.status.Self.DNSName.slice(0, -1);
  state.serve = {
    TCP: { ...state.serve.TCP, [port]: { HTTPS: true } },
    Web: { ...state.serve.Web, [`${name}:${port}`]: { Handlers: { "/": { Proxy: target } } } },
  };
}
writeFileSync(path, JSON.stringify(state));
