import { join } from "node:path";
import { z } from "zod";
import type { Env } from "../../platform/home.ts";
import { filePathIn } from "../shared/guard-hook.ts";
import type { WorkspaceLayout } from "../workspace.ts";
import { settingsPath } from "./paths.ts";
import { readLeniently } from "./settings.ts";

const CONTEXT = "GEMINI.md";
const CONVENTIONS = ".gemini/conventions.md";
const SETTINGS = ".gemini/settings.json";
const ContextSetting = z.object({ context: z.object({ fileName: z.union([z.string(), z.array(z.string())]) }) });

export const geminiWorkspace: WorkspaceLayout = {
  signs: [".gemini", CONTEXT],
  variables: /^GEMINI_/,
  conventions: (root, env) => ({
    file: CONVENTIONS,
    loadedBy: { file: contextFile(root, env), line: `@./${CONVENTIONS}` },
  }),
  skills: ".gemini/skills",
  hooks: {
    file: SETTINGS,
    events: { pre: "BeforeTool", post: "AfterTool" },
    matcher: "write_file|replace",
    keys: { name: "spec", timeout: 30_000 },
    editedPaths: filePathIn,
    reply: (moment, text) =>
      moment === "pre"
        ? { decision: "deny", reason: text }
        : { hookSpecificOutput: { hookEventName: "AfterTool", additionalContext: text } },
  },
  tools: { planMode: "enter_plan_mode", subagents: "invoke_agent" },
  note: "Gemini CLI loads these once it trusts the folder, and then mentions the new hooks once.",
};

/** A setting can have Gemini read other files in place of GEMINI.md. */
function contextFile(root: string, env: Env): string {
  const [names = []] = [join(root, SETTINGS), settingsPath(env)].flatMap((path) => {
    const fileName = ContextSetting.safeParse(readLeniently(path)).data?.context.fileName;
    return fileName ? [[fileName].flat()] : [];
  });
  return names.includes(CONTEXT) ? CONTEXT : (names[0] ?? CONTEXT);
}
