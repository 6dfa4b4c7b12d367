import { filePathIn, TOOL_USE_EVENTS, toolUseReply } from "../shared/guard-hook.ts";
import type { WorkspaceLayout } from "../workspace.ts";

export const claudeWorkspace: WorkspaceLayout = {
  signs: [".claude", "CLAUDE.md"],
  variables: /^(CLAUDE|ANTHROPIC)_/,
  // A new CLAUDE.md would hide the project's AGENTS.md, and an import from it opens a dialog in a subfolder.
  conventions: () => ({ file: ".claude/rules/codetap-conventions.md" }),
  skills: ".claude/skills",
  hooks: {
    file: ".claude/settings.json",
    events: TOOL_USE_EVENTS,
    matcher: "Write|Edit",
    keys: { timeout: 30 },
    editedPaths: filePathIn,
    reply: toolUseReply,
  },
  tools: { planMode: "EnterPlanMode", subagents: "Agent", worktrees: "EnterWorktree" },
  note: "The hooks run when Claude Code is started in this folder, not in one below it.",
};
