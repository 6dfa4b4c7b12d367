import fs from "node:fs";
import { join } from "node:path";
import { guardCommand } from "../shared/guard-hook.ts";
import type { WorkspaceLayout } from "../workspace.ts";
import { editedPaths } from "./tools.ts";

/** OpenCode has plugins in place of hooks. This one runs the commands that the other agents' hooks run. */
export const PLUGIN = `// Keeps the model from editing a spec that the user has approved, and tells it when it has broken one.
import { execFile } from "node:child_process";

const BEFORE = ${JSON.stringify(guardCommand("pre", "opencode"))};
const AFTER = ${JSON.stringify(guardCommand("post", "opencode"))};

export const CodeTapSpecs = async ({ directory }) => {
  const remark = (command, tool, input) =>
    new Promise((resolve) => {
      if (!["edit", "write", "apply_patch"].includes(tool)) return resolve("");
      const hook = execFile("sh", ["-c", command], { timeout: 30000 }, (_error, stdout) => resolve(stdout));
      hook.stdin.on("error", () => {}).end(JSON.stringify({ cwd: directory, tool_input: input }));
    }).then((reply) => reply.trim() && JSON.parse(reply).text);
  return {
    "tool.execute.before": async ({ tool }, { args }) => {
      const text = await remark(BEFORE, tool, args);
      if (text) throw new Error(text);
    },
    "tool.execute.after": async ({ tool, args }, result) => {
      const text = await remark(AFTER, tool, args);
      if (text) result.output += "\\n\\n" + text;
    },
  };
};
`;

export const openCodeWorkspace: WorkspaceLayout = {
  signs: [".opencode", "opencode.json", "opencode.jsonc"],
  variables: /^OPENCODE_/,
  // It reads CLAUDE.md only while there is no AGENTS.md, so making that one would hide the user's instructions.
  conventions: (root) => ({
    sectionOf: ["AGENTS.md", "CLAUDE.md"].find((name) => fs.existsSync(join(root, name))) ?? "AGENTS.md",
  }),
  skills: ".opencode/skills",
  hooks: { file: ".opencode/plugins/codetap.js", script: PLUGIN, editedPaths, reply: (_moment, text) => ({ text }) },
  // Only the user can turn plan mode on.
  tools: { subagents: "task" },
  note: "OpenCode loads the plugin without asking. At its next start it installs its plugin package into .opencode, which git ignores.",
};
