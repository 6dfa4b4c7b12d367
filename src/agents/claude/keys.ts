import { join } from "node:path";
import { z } from "zod";
import { parseJson, readText } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import type { AgentTerminal } from "../adapter.ts";
import { normalStroke, tmuxKeys } from "../shared/keys.ts";
import { claudeHome } from "./paths.ts";

const Block = z.object({ context: z.string(), bindings: z.record(z.string(), z.unknown()) });
type Block = z.infer<typeof Block>;
const KeyBindings = z.object({ bindings: z.array(Block) });

/** Claude's own bindings, for the actions that we use. */
const DEFAULTS = {
  Chat: {
    enter: "chat:submit",
    "ctrl+x enter": "chat:queueSubmit",
    "ctrl+x ctrl+s": "chat:sendNow",
    escape: "chat:cancel",
    "ctrl+s": "chat:stash",
    "shift+tab": "chat:cycleMode",
    "ctrl+x ctrl+k": "chat:killAgents",
  },
  Select: {
    up: "select:previous",
    "ctrl+p": "select:previous",
    down: "select:next",
    "ctrl+n": "select:next",
    enter: "select:accept",
    escape: "select:cancel",
  },
  ModelPicker: {
    left: "modelPicker:decreaseEffort",
    right: "modelPicker:increaseEffort",
    s: "modelPicker:thisSessionOnly",
  },
  EffortSlider: {
    left: "effortSlider:decreaseEffort",
    right: "effortSlider:increaseEffort",
    s: "effortSlider:thisSessionOnly",
  },
} as const;
type Context = keyof typeof DEFAULTS;
export type Action = { [C in Context]: (typeof DEFAULTS)[C][keyof (typeof DEFAULTS)[C]] }[Context];

const MENU_KEYS: Record<string, Action> = {
  Up: "select:previous",
  Down: "select:next",
  Enter: "select:accept",
  Escape: "select:cancel",
};

/**
 * The keys, by tmux's names, that do the first of these actions that has any. The file is read each time, since a
 * running Claude follows its changes too.
 */
export function keysFor(env: Env, ...actions: Action[]): string[] | undefined {
  const file = KeyBindings.safeParse(parseJson(readText(join(claudeHome(env), "keybindings.json")))).data;
  return actions.map((action) => boundKeys(file?.bindings ?? [], action)).find(Boolean);
}

/** For menus: a terminal on which the arrows, Enter and Escape are whatever the user has put in their place. */
export function withMenuKeys(terminal: AgentTerminal, env: Env): AgentTerminal {
  const press: AgentTerminal["press"] = (...keys) =>
    terminal.press(...keys.flatMap((key) => (MENU_KEYS[key] && keysFor(env, MENU_KEYS[key])) ?? key));
  return new Proxy(terminal, {
    get(target, name) {
      const value: unknown = name === "press" ? press : Reflect.get(target, name);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}

function boundKeys(blocks: Block[], action: Action): string[] | undefined {
  const [context, own] = Object.entries(DEFAULTS).find(([, one]) => Object.values<string>(one).includes(action)) ?? [];
  const ofUser = (name: string | undefined): Block["bindings"][] =>
    blocks.filter((block) => block.context === name).map(({ bindings }) => bindings);
  // The last binding of a chord wins, and a context's own wins over a global one.
  const bound = new Map<string, unknown>();
  for (const bindings of [...ofUser("Global"), own ?? {}, ...ofUser(context)])
    for (const [chord, does] of Object.entries(bindings)) bound.set(normalChord(chord), does);
  const beginsAnother = (chord: string): boolean =>
    [...bound].some(([other, does]) => does !== null && other.startsWith(`${chord} `));
  return [...bound]
    .filter(([chord, does]) => does === action && !beginsAnother(chord))
    .map(([chord]) => chord.split(" ").map(tmuxKeys))
    .find((strokes): strokes is string[][] => strokes.every(Boolean))
    ?.flat();
}

function normalChord(chord: string): string {
  return (chord.trim() || "space").toLowerCase().split(/\s+/).map(normalStroke).join(" ");
}
