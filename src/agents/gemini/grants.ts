import type { ToolCall } from "../../protocol/item.ts";

export const EDIT_MODE =
  "any edit in the project, any web fetch, and allowed commands that write their output to a file";

/**
 * Matches one program and its arguments. A shell is left out, since Gemini would allow the programs that it is told to
 * run.
 */
const ONE_PROGRAM = /^(?!\w*sh )([\w.-]+)( [^;&|<>$`()\n]*)?$/;

/** What Gemini's own "for this session" grants in the dialog that says `text`. Undefined if we cannot tell. */
export function sessionCovers(text: string, tool: ToolCall | undefined): string | undefined {
  if (text.includes("Apply this change?")) return `a switch to edit mode: ${EDIT_MODE}`;
  if (tool?.category === "mcp" || tool?.category === "web") return `any use of ${tool.name}`;
  // A command that asks for more of the sandbox has another question, and keeps those rights too.
  if (tool?.category !== "shell" || !text.includes("Allow execution of")) return undefined;
  const program = ONE_PROGRAM.exec(tool.input?.trim() ?? "")?.[1];
  if (program) return `any command that starts with "${program}"`;
  return "each program in this command, with any arguments, and redirections or substitutions if it has some";
}
