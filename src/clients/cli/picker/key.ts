import { definedEnv } from "../../../platform/home.ts";
import { runProgram } from "../../../platform/programs.ts";
import { PICKER_KEYS } from "../../../platform/tmux/tmux-config.ts";

/** The key to name: the first, unless the user's own tmux or VS Code would never pass it on. */
export async function pickerKey(): Promise<string> {
  const [first, second] = PICKER_KEYS;
  const isTaken = process.env.TERM_PROGRAM === "vscode" || (await outerKeys()).includes(first.tmux);
  return (isTaken ? second : first).label;
}

async function outerKeys(): Promise<string[]> {
  if (!process.env.TMUX) return [];
  const argv = ["tmux", "display-message", "-p", "#{prefix} #{prefix2}", ";", "list-keys", "-T", "root"];
  const said = await runProgram({ argv, cwd: "/", env: definedEnv(process.env) }).catch(() => undefined);
  const [prefixes = "", ...bindings] = said?.stdout.split("\n") ?? [];
  return [...prefixes.split(" "), ...bindings.flatMap((line) => /-T root +(\S+)/.exec(line)?.[1] ?? [])];
}
