import { join } from "node:path";
import { z } from "zod";
import { readText, writeAtomic } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";
import { tryJsonc } from "../../platform/jsonc.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { listOf, maybe, maybeNumber, parse, stringField } from "../conversation/lenient.ts";
import { readMcpAddress } from "../shared/mcp-address.ts";
import { anyFileHas, SETS_PROXY } from "../shared/mcp-http.ts";
import { MCP_SERVER, mcpCommand, TOOL_SECONDS } from "../shared/mcp-script.ts";
import { anyOf } from "../shared/variables.ts";
import type { Profile, Remark } from "./profile.ts";

const MODE = "https://agentclientprotocol.com/protocol/session-modes#";
const SIGN_IN = "Run `copilot login`.";
/** `GH_TOKEN` and `GITHUB_TOKEN` are left out: a project's own programs use them, so they must not pass between projects. */
const PROVIDER = "COPILOT_(GITHUB_TOKEN|GH_HOST|PROVIDER_(TYPE|BASE_URL|API_KEY.*|BEARER_TOKEN|HEADERS))";
/** These commands start no work, and only print. */
const PRINTS =
  /^(add-dir|allow-all|permissions|compact|context|cwd|env|list-dirs|mcp|memory|model|plugin|rename|remote|reset-allowed-tools|sandbox|session|share|skills|usage)$/;
/** It sends its status lines as chunks of the reply, and ends a turn that failed like any other. */
const STATUS_LINES: [RegExp, Remark["as"]][] = [
  [/^Error: /, "failure"],
  [/^Info: (?=.*Retrying)/, "retry"],
  [/^Info: (?=\/|Operation cancelled by user)/, "nothing"],
  [/^(Info|Warning): /, "notice"],
];

const State = z.object({ trustedFolders: maybe(listOf(z.string())), loggedInUsers: maybe(z.array(z.unknown())) });
const Result = z.object({ contents: listOf(z.object({ exitCode: maybeNumber })), content: z.string() });

function homeOf({ COPILOT_HOME, HOME = "" }: Env): string {
  return COPILOT_HOME || join(HOME, ".copilot");
}

function stateOf(env: Env): Partial<z.infer<typeof State>> {
  const text = readText(join(homeOf(env), "config.json"));
  return parse(State, tryJsonc(text ?? "").value) ?? {};
}

export const copilot: Profile = {
  id: "copilot",
  displayName: "Copilot CLI",
  look: { color: "#8957e5", mark: "◉" },
  command: "copilot",
  releases: { installCommand: "npm install -g @github/copilot", oldest: "1.0.89", tested: "1.0.102" },
  variables: {
    markers: /^COPILOT_(CLI|AGENT_SESSION_ID|LOADER_PID|CLI_BINARY_VERSION|CLI_RESOLVED_DIST_DIR)$/,
    signature: { variable: "COPILOT_CLI", rank: 0 },
    home: ["COPILOT_HOME"],
    settings: () => anyOf("COPILOT_.*"),
    provider: () => anyOf(PROVIDER),
  },
  signIn: {
    fix: SIGN_IN,
    async check({ env }) {
      const hasVariable = env.COPILOT_PROVIDER_BASE_URL || env.COPILOT_GITHUB_TOKEN || env.GH_TOKEN || env.GITHUB_TOKEN;
      // It also takes the sign-in of `gh`.
      return hasVariable || stateOf(env).loggedInUsers?.length
        ? { signedIn: true }
        : { signedIn: "unknown", fix: SIGN_IN };
    },
  },
  // With this variable or with `--allow-all-tools`, Copilot never asks in any mode, although it still reports a mode
  // that asks.
  env: { COPILOT_ALLOW_ALL: "false" },
  args({ folder, unaskedTools, extraArgs }) {
    if (extraArgs.includes("--allow-all-tools"))
      throw new CodeTapError(
        "bad_request",
        "With --allow-all-tools, no mode of Copilot CLI would ask. Use --mode yolo instead.",
      );
    const address = readMcpAddress(folder);
    const transport = address ? { type: "http", ...address } : { type: "local", ...mcpCommand(folder) };
    const server = { ...transport, tools: ["*"], timeout: TOOL_SECONDS * 1000 };
    const path = join(folder, "mcp.json");
    writeAtomic(path, JSON.stringify({ mcpServers: { [MCP_SERVER]: server } }));
    return [
      "--acp",
      `--additional-mcp-config=@${path}`,
      ...unaskedTools.map((name) => `--allow-tool=${MCP_SERVER}(${name})`),
    ];
  },
  needsBridge: ({ env }) =>
    anyFileHas([join(homeOf(env), "settings.json"), join(homeOf(env), "config.json")], SETS_PROXY),
  // Copilot ignores the MCP servers that the protocol gives it.
  hasMcpInArgs: true,
  modes: {
    plan: { mode: `${MODE}plan`, allow_all: "off" },
    ask: { mode: `${MODE}agent`, allow_all: "off" },
    yolo: { mode: `${MODE}agent`, allow_all: "on" },
    autopilot: { mode: `${MODE}autopilot` },
  },
  modeAliases: { agent: "ask", interactive: "ask" },
  capabilities: { effort: false, subagents: true },
  trusts: (cwd, env) => stateOf(env).trustedFolders?.some((folder) => isInside(folder, cwd)) ?? false,
  hasUniqueIds: true,
  keepsUnansweredPrompt: true,
  endsMessage: ({ sessionUpdate }) => sessionUpdate === "usage_update",
  modelVariable: "COPILOT_MODEL",
  modelIn: ({ text, command }) =>
    command === "model" ? /^Model changed from \S+ to (\S+)/.exec(text)?.[1] : undefined,
  remarkIn: ({ text, command = "" }) => (PRINTS.test(command) ? { as: "notice", text } : undefined),
  likelyRemark(text) {
    const [prefix, as] = STATUS_LINES.find(([pattern]) => pattern.test(text)) ?? [];
    return prefix && as && { as, text: text.replace(prefix, "") };
  },
  subagentIn: (meta) => stringField(meta["github.com/copilot"], "agentId") && "Subagent",
  awaitsSubagent: (input) => Boolean(stringField(input, "agent_type")) && stringField(input, "mode") !== "background",
  resultIn(rawOutput) {
    const result = parse(Result, rawOutput);
    return {
      output: result?.content.replace(/<shellId: \S+ completed with exit code 0>$/, ""),
      hasFailed: result?.contents.some(({ exitCode }) => exitCode),
    };
  },
};
