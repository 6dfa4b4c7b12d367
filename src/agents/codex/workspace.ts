import fs from "node:fs";
import { join } from "node:path";
import { stringField } from "../conversation/lenient.ts";
import { patchedPaths } from "../conversation/tool-call.ts";
import { TOOL_USE_EVENTS, toolUseReply } from "../shared/guard-hook.ts";
import type { WorkspaceLayout } from "../workspace.ts";

const OVERRIDE = "AGENTS.override.md";

export const codexWorkspace: WorkspaceLayout = {
  // AGENTS.md is no sign: many other agents read it.
  signs: [".codex"],
  variables: /^CODEX_/,
  // Codex has no imports, and reads the override in place of AGENTS.md.
  conventions: (root) => ({ sectionOf: fs.existsSync(join(root, OVERRIDE)) ? OVERRIDE : "AGENTS.md" }),
  skills: ".codex/skills",
  hooks: {
    file: ".codex/hooks.json",
    events: TOOL_USE_EVENTS,
    matcher: "apply_patch",
    keys: { timeout: 30 },
    editedPaths: (input) => patchedPaths(stringField(input, "command")),
    reply: toolUseReply,
  },
  // Only the user can turn Plan mode on.
  tools: { subagents: "spawn_agent" },
  note: "CodeTap's launches trust these two hooks. A bare `codex` will ask you to review them, and `codex exec` skips them until you have.",
};
