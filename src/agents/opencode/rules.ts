// OpenCode has rules and no modes, and by default allows nearly everything. A launch's rules ask wherever the user's
// own say nothing, and its mode then answers some of the requests. Of the rules that match a call, the last one wins.
import { readMcpAddress } from "../shared/mcp-address.ts";
import type { ServerOptions } from "./exchange.ts";

type Rule = string | Record<string, string>;
type Rules = Record<string, Rule>;

/** The part of OpenCode's merged config that we change. */
export interface Config {
  permission?: Rules;
  agent?: Record<string, { permission?: Rules }>;
  mcp?: Record<string, object>;
}

const GUARDED = ["bash", "edit", "webfetch", "websearch"];
const READING: Rules = {
  "**": "deny",
  "read*": { "*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow" },
  "glob*": "allow",
  "grep*": "allow",
  "external_directory*": "ask",
};

/** Our names end in `*`, so that each has a place of its own in the order, apart from the user's rule for that tool. */
export function applyRules(config: Config, options: ServerOptions): void {
  const { name, command, timeout, unasked } = options.mcp;
  const uploads: Rules = options.uploads ? { "external_directory**": { [`${options.uploads}/*`]: "allow" } } : {};
  if (options.isReadOnly) return keepToReading(config, uploads);
  // The options are in the environment, so the token is not among them.
  const address = readMcpAddress(options.folder);
  const server = address ? { type: "remote", ...address, oauth: false } : { type: "local", command };
  config.mcp = { ...config.mcp, [name]: { ...server, timeout } };
  const asking = [...GUARDED, ...Object.keys(config.mcp).map((one) => `${one.replace(/[^\w-]/g, "_")}_*`)];
  const ours: Rules = Object.fromEntries([
    ...asking.map((tool): [string, Rule] => [`${tool}*`, "ask"]),
    ...unasked.map((tool): [string, Rule] => [`${name}_${tool}`, "allow"]),
  ]);
  const usersOf = (rules: Rules = {}): Rules => (options.hasMode ? withoutBlanket(rules, ours) : rules);
  config.permission = inOrder(ours, usersOf(config.permission), uploads);
  const agents = (config.agent ??= {});
  for (const agent of Object.values(agents)) agent.permission = usersOf(agent.permission);
  // The rules for all agents come after the built-in denials of these two, and would lift them.
  for (const reader of ["plan", "explore"])
    agents[reader] = { ...agents[reader], permission: inOrder({ "edit**": "deny" }, agents[reader]?.permission ?? {}) };
}

/** A tool that is denied for every pattern is not offered to the model at all. A language server runs a project's code. */
function keepToReading(config: Config, uploads: Rules): void {
  const shared = hiddenBy(config.permission);
  const restrict = (rules: Rules = {}): Rules =>
    inOrder(rules, READING, uploads, { "read**": { ...shared, ...hiddenBy(rules) } });
  Object.assign(config, { mcp: {}, lsp: false, permission: restrict(config.permission) });
  for (const agent of Object.values(config.agent ?? {})) agent.permission = restrict(agent.permission);
}

/** The files that the user keeps from a model stay hidden from a reviewer. */
function hiddenBy({ read = {} }: Rules = {}): Record<string, string> {
  const patterns = Object.entries(typeof read === "string" ? { "*": read } : read);
  return Object.fromEntries(patterns.filter(([, does]) => does === "deny"));
}

/**
 * A rule that allows a whole tool amounts to a mode, so the chosen mode replaces it. A rule for some commands or files
 * stays.
 */
function withoutBlanket(rules: Rules, ours: Rules): Rules {
  const parts = Object.entries(rules).map(([tool, rule]): Rules => {
    const patterns = typeof rule === "string" ? { "*": rule } : rule;
    if (patterns["*"] !== "allow") return { [tool]: rule };
    if (tool === "*") return { [tool]: rule, ...ours };
    return { [tool]: GUARDED.includes(tool) ? { ...patterns, "*": "ask" } : rule };
  });
  return inOrder(...parts);
}

/** Merges like a spread, except that a name that comes again also moves to the later place. */
function inOrder(...all: Rules[]): Rules {
  const merged = new Map<string, Rule>();
  for (const [tool, rule] of all.flatMap((rules) => Object.entries(rules))) {
    merged.delete(tool);
    merged.set(tool, rule);
  }
  return Object.fromEntries(merged);
}
