import { isAbsolute, relative } from "node:path";
import { z } from "zod";
import { stringField } from "../conversation/lenient.ts";
import type { PermissionHook } from "./permission.ts";

const Rule = z.object({ toolName: z.string(), ruleContent: z.string().optional() });
type Rule = z.infer<typeof Rule>;
const AddRules = z.object({ type: z.literal("addRules"), behavior: z.literal("allow"), rules: z.array(Rule) });
const AddFolders = z.object({ type: z.literal("addDirectories"), directories: z.array(z.string()) });

/** One program and its words. A rule for anything more would be a pattern, or would not stop the asking. */
const PLAIN_COMMAND = /^[^*?;&|<>$`()\\\n]+$/;

/** What "for this session" hands to Claude, and the same in words. */
export interface Grant {
  updatedPermissions: object[];
  allows: string;
}

/**
 * Only allow rules are taken from Claude's suggestions. It also suggests its edit mode, in which `rm` runs unasked, and
 * whole folders; a rule for the one file or command stands in for those. Nothing is saved in the project's settings.
 */
export function sessionGrant(hook: PermissionHook): Grant | undefined {
  const suggested = hook.permission_suggestions.flatMap((one) => AddRules.safeParse(one).data?.rules ?? []);
  if (suggested.length > 0) return grant(suggested, suggested.map((rule) => inWords(rule, hook)).join("; "));
  if (!hook.permission_suggestions.some(({ type }) => type === "setMode")) return undefined;

  const file = stringField(hook.tool_input, "file_path", "notebook_path");
  if (file && isAbsolute(file))
    return grant(
      [{ toolName: "Edit", ruleContent: `/${file.replace(/[\\*?[\]]/g, "\\$&")}` }],
      "any edit of this file",
    );
  const command = hook.tool_name === "Bash" ? stringField(hook.tool_input, "command")?.trim() : undefined;
  if (!command || !PLAIN_COMMAND.test(command) || leavesFolder(hook)) return undefined;
  return grant([{ toolName: "Bash", ruleContent: command }], "this same command");
}

function grant(rules: Rule[], allows: string): Grant {
  return { updatedPermissions: [{ type: "addRules", rules, behavior: "allow", destination: "session" }], allows };
}

/** Claude asks about a command that writes outside its folder, whatever the rules say. */
function leavesFolder({ permission_suggestions: suggestions, cwd = "/" }: PermissionHook): boolean {
  const folders = suggestions.flatMap((one) => AddFolders.safeParse(one).data?.directories ?? []);
  return folders.some((folder) => relative(cwd, folder).split("/")[0] === "..");
}

function inWords({ toolName, ruleContent: content }: Rule, { tool_input: input }: PermissionHook): string {
  if (content === undefined) return `any use of ${toolName}`;
  const start = /^([^*]+)[ :]\*$/.exec(content)?.[1];
  const folder = /^\/(\/[^*]*)\/\*\*$/.exec(content)?.[1];
  if (toolName === "Bash" && start) return `any command that starts with "${start}"`;
  if (toolName === "Bash" && content.includes("*")) return `any command that fits "${content}", where * is any text`;
  if (toolName === "Bash") return content === input.command ? "this same command" : `the command "${content}"`;
  if (toolName === "Read" && folder) return `reading any file under ${folder}`;
  if (toolName === "WebFetch" && content.startsWith("domain:")) return `fetching any page of ${content.slice(7)}`;
  return `whatever fits the rule ${toolName}(${content})`;
}
