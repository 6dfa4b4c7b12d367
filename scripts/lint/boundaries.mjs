// A lint rule for which part of src/ may import which. `no-restricted-imports` sees only the text of an import, so it
// cannot tell where a relative path leads, nor a static import from a dynamic one.
import { dirname, join, relative, resolve } from "node:path";

/** Bottom first. A feature may import those of the rows above its own. */
const FEATURES = [
  ["project-init", "history", "changes", "uploads", "runs", "trim", "prompts", "shells", "models"],
  ["specs", "checkpoints", "pull-requests", "usage", "worktrees"],
  ["tasks"],
  ["reviews", "shipping", "forks", "previews"],
  ["moves", "races"],
  ["notify", "upkeep", "switchboard"],
  ["machines"],
].map((row) => row.map((name) => `features/${name}`));

const BELOW_CORE = ["protocol", "platform", "agents"];
const BELOW_CLIENTS = ["protocol", "platform", "clients/api"];

/**
 * Each part, and the folders or files that it may import besides its own.
 * @type {Record<string, string[]>}
 */
const MAY_IMPORT = {
  protocol: [],
  platform: ["protocol"],
  agents: ["protocol", "platform"],
  core: BELOW_CORE,
  ...Object.fromEntries(
    FEATURES.flatMap((row, index) =>
      row.map((feature) => [feature, [...BELOW_CORE, "core/api.ts", ...FEATURES.slice(0, index).flat()]]),
    ),
  ),
  daemon: [...BELOW_CORE, "core", "features"],
  "clients/api": ["protocol", "platform"],
  "clients/web": ["protocol", "clients/api"],
  "clients/library": BELOW_CLIENTS,
  "clients/mcp": BELOW_CLIENTS,
  "clients/cli": [...BELOW_CLIENTS, "clients/mcp"],
};

/** Every other folder of src/agents is one agent's. */
const COMMON_TO_AGENTS = ["conversation", "shared"];

/**
 * @param {string} from The importing file, as a path from src/.
 * @param {string} to The imported file, likewise.
 * @param {boolean} isDynamic
 * @returns {string | undefined} What is wrong.
 */
function breach(from, to, isDynamic) {
  const [part, allowed] = Object.entries(MAY_IMPORT).find(([folder]) => isIn(from, folder)) ?? [];
  if (!part || !allowed)
    return `src/${from} has no place in the layers. Add its folder to scripts/lint/boundaries.mjs.`;
  if (part === "clients/cli" && isIn(to, "daemon")) {
    return isDynamic ? undefined : "Load the daemon with import(), so that the other commands start fast.";
  }
  if (![part, ...allowed].some((place) => isIn(to, place))) {
    return `src/${part} may import ${allowed.length > 0 ? `only ${allowed.join(", ")}` : "nothing of ours"}.`;
  }
  const agent = agentOf(to);
  if (agent && agent !== agentOf(from) && from !== "agents/registry.ts") {
    return `Only src/agents/registry.ts may import from src/agents/${agent}.`;
  }
  return undefined;
}

/**
 * @param {string} path
 * @param {string} place A folder or a file.
 */
function isIn(path, place) {
  return `${path}/`.startsWith(`${place}/`);
}

/**
 * @param {string} path
 * @returns {string | undefined}
 */
function agentOf(path) {
  const [layer, folder = "", ...rest] = path.split("/");
  return layer === "agents" && rest.length > 0 && !COMMON_TO_AGENTS.includes(folder) ? folder : undefined;
}

/** @typedef {{type: string, source?: {value?: unknown} | null}} ImportNode */
/** @typedef {{cwd: string, filename: string, report(problem: {node: ImportNode, message: string}): void}} Context */

/**
 * @param {Context} context
 * @returns {Record<string, (node: ImportNode) => void>}
 */
function create(context) {
  const src = join(context.cwd, "src");
  const from = relative(src, context.filename);
  /** @param {ImportNode} node */
  const check = (node) => {
    const specifier = node.source?.value;
    if (typeof specifier !== "string" || !specifier.startsWith(".")) return;
    const to = relative(src, resolve(dirname(context.filename), specifier));
    const message = breach(from, to, node.type === "ImportExpression");
    if (message) context.report({ node, message });
  };
  return {
    ImportDeclaration: check,
    ImportExpression: check,
    TSImportType: check,
    ExportAllDeclaration: check,
    ExportNamedDeclaration: check,
  };
}

export default { meta: { name: "codetap" }, rules: { boundaries: { create } } };
