import { join } from "node:path";
import { expect, test } from "vitest";
import type { Launch } from "../../../src/agents/adapter.ts";
import { mcpPlan as claudePlan } from "../../../src/agents/claude/mcp.ts";
import { mcpPlan as codexPlan } from "../../../src/agents/codex/mcp.ts";
import { mcpEnv as geminiEnv } from "../../../src/agents/gemini/mcp.ts";
import { readMcpAddress, writeMcpAddress } from "../../../src/agents/shared/mcp-address.ts";
import { chooseHttp } from "../../../src/agents/shared/mcp-http.ts";
import { writeAtomic } from "../../../src/platform/files.ts";
import type { Env } from "../../../src/platform/home.ts";
import { isOtherInLsof, isOtherInProc } from "../../../src/platform/peer.ts";
import { scratchFolder } from "../scratch.ts";

const PROXY = "http://proxy.test:3128";
const PLANS = { claude: (launch: Launch) => claudePlan(launch, []), codex: codexPlan, gemini: geminiEnv };

function launchWith(env: Env, files: Record<string, string> = {}): Launch {
  const HOME = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeAtomic(join(HOME, name), text);
  writeMcpAddress(HOME, { url: "http://127.0.0.1:1/mcp/a", headers: { Authorization: "Bearer made-up" } });
  const blank = { binary: "", version: null, socket: "", settings: {}, trust: false, extraArgs: [], unaskedTools: [] };
  return { ...blank, cwd: join(HOME, "project/app"), env: { HOME, ...env }, folder: HOME };
}

test.each<[Env, Env | undefined]>([
  [{ NO_PROXY: "a" }, {}],
  [{ all_proxy: PROXY }, { no_proxy: "127.0.0.1", NO_PROXY: "127.0.0.1" }],
  [
    { HTTP_PROXY: PROXY, no_proxy: "a" },
    { no_proxy: "a,127.0.0.1", NO_PROXY: "a,127.0.0.1" },
  ],
  [
    { HTTPS_PROXY: PROXY, no_proxy: "a", NO_PROXY: "b" },
    { no_proxy: "a,127.0.0.1", NO_PROXY: "b,127.0.0.1" },
  ],
  [{ HTTP_PROXY: PROXY, NO_PROXY: "*" }, undefined],
])("with %j, the variables for HTTP are %j", (env, added) => {
  expect(chooseHttp(launchWith(env), false)?.env).toEqual(added);
});

test.each([
  ["claude", ".claude/settings.json", `{"env": {"HTTPS_PROXY": "${PROXY}"}}`, "bridge"],
  ["claude", ".claude/settings.json", '{"env": {"A": "b"}}', "http"],
  ["codex", ".codex/.env", `http_proxy=${PROXY}`, "bridge"],
  ["codex", ".codex/config.toml", '[mcp_servers.codetap]\ncommand = "x"', "bridge"],
  ["codex", "project/.codex/config.toml", '[mcp_servers]\n"codetap" = { command = "x" }', "bridge"],
  ["codex", ".codex/config.toml", '[mcp_servers.codetap2]\n[projects."/src/codetap"]', "http"],
  ["gemini", "project/.env", `HTTPS_PROXY=${PROXY}`, "bridge"],
  ["gemini", "project/.env", "TRUST_PROXY=1", "http"],
] as const)("%s with %s of %j takes the %s", (agent, path, text, way) => {
  const launch = launchWith({}, { [path]: text });
  PLANS[agent](launch);
  expect(readMcpAddress(launch.folder) ? "http" : "bridge").toBe(way);
});

test("a connection is another user's unless the system shows its far end as ours", () => {
  const ports = { localPort: 0x1000, remotePort: 0x2000 };
  const row = (from: string, to: string, uid: number, inode = 7): string =>
    ` 1: 0100007F:${from} 0100007F:${to} 01 00000000:00000000 00:00000000 00000000 ${uid} 0 ${inode} 1\n`;
  const ours = row("1000", "2000", 0);
  const theirs = [row("2000", "1000", 0), row("2000", "1000", 501), row("2000", "1000", 0, 0), ""];
  expect(theirs.map((far) => isOtherInProc(ours + far, ports, 0))).toEqual([false, true, true, true]);
  const listed = "p1\nf3\nn127.0.0.1:4096->127.0.0.1:8192\n";
  const far = "p2\nf9\nn127.0.0.1:8192->127.0.0.1:4096\n";
  expect([listed + far, listed].map((text) => isOtherInLsof(text, ports))).toEqual([false, true]);
});
