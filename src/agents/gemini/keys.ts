import { join } from "node:path";
import { z } from "zod";
import type { Env } from "../../platform/home.ts";
import { normalStroke, spelledOut, tmuxKeys } from "../shared/keys.ts";
import { geminiHome } from "./paths.ts";
import { readLeniently } from "./settings.ts";

const KeyBindings = z.array(
  z.object({ command: z.string(), key: z.string().optional(), keys: z.array(z.string()).optional() }),
);

/** Gemini's own bindings, for the commands that we use or must not set off. */
const DEFAULTS = {
  "input.submit": ["enter"],
  "input.newline": ["ctrl+enter", "cmd+enter", "alt+enter", "shift+enter", "ctrl+j"],
  "app.toggleYolo": ["ctrl+y"],
  "app.cycleApprovalMode": ["shift+tab"],
};
export type Command = keyof typeof DEFAULTS;
export type Keys = (command: Command) => string[] | undefined;

/**
 * Gives the keys for a command, by tmux's names. A new binding does not take its key from another command, so a key
 * with two commands is not used. The file is read once, as Gemini does.
 */
export function readKeys(env: Env): Keys {
  const bound = new Map(Object.entries(DEFAULTS).map(([command, keys]) => [command, keys.map(strokeOf)]));
  const entries = KeyBindings.safeParse(readLeniently(join(geminiHome(env), "keybindings.json"))).data ?? [];
  for (const { command, key, keys = [] } of entries) {
    const name = command.replace(/^-/, "");
    const [had, strokes] = [bound.get(name), [key ?? [], keys].flat().map(strokeOf)];
    if (had) bound.set(name, name === command ? [...had, ...strokes] : had.filter((one) => !strokes.includes(one)));
  }
  return (command) => {
    const taken = [...bound].flatMap(([other, strokes]) => (other === command ? [] : strokes));
    const free = bound.get(command)?.filter((stroke) => !taken.includes(stroke));
    return free?.map(keysOf).find(Boolean);
  };
}

/** Gemini takes Alt and a letter, as tmux sends them, for the letter. */
function keysOf(stroke: string): string[] | undefined {
  return /^meta\+.$/.test(stroke) ? spelledOut(stroke) : tmuxKeys(stroke);
}

/** To Gemini, meta is the Command key and not Alt. */
function strokeOf(binding: string): string {
  return normalStroke(binding.trim().toLowerCase().replace("meta+", "cmd+"));
}
