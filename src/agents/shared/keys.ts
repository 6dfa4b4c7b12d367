// Keys as the agents' key bindings name them, such as `ctrl+enter`.
const SPELLINGS: Record<string, string> = {
  control: "ctrl",
  alt: "meta",
  opt: "meta",
  option: "meta",
  command: "cmd",
  super: "cmd",
  win: "cmd",
  esc: "escape",
  return: "enter",
  del: "delete",
  "↑": "up",
  "↓": "down",
  "←": "left",
  "→": "right",
};
/** In the order of their bits in the terminal's keyboard protocol. */
const MODIFIERS = ["shift", "meta", "ctrl", "cmd"];
const CHARACTER_KEYS: Record<string, [name: string, code: number]> = {
  enter: ["Enter", 13],
  tab: ["Tab", 9],
  escape: ["Escape", 27],
  space: ["Space", 32],
  backspace: ["BSpace", 127],
};
const CURSOR_KEYS: Record<string, string> = {
  up: "Up",
  down: "Down",
  left: "Left",
  right: "Right",
  home: "Home",
  end: "End",
  pageup: "PPage",
  pagedown: "NPage",
  delete: "DC",
};

/** One spelling for each key, given in lower case. Alt is `meta`. */
export function normalStroke(stroke: string): string {
  const parts = stroke.split("+").map((part) => SPELLINGS[part] ?? part);
  const key = parts.findLast((part) => !MODIFIERS.includes(part));
  return [...MODIFIERS.filter((modifier) => parts.includes(modifier)), key].join("+");
}

/** What tmux must send for a normal stroke. Undefined for a key that it cannot. */
export function tmuxKeys(stroke: string): string[] | undefined {
  const held = stroke.split("+");
  const key = held.pop() ?? "";
  const prefix = held.map((modifier) => `${modifier.charAt(0).toUpperCase()}-`).join("");
  if (stroke === "shift+tab") return ["BTab"];
  if (CURSOR_KEYS[key]) return held.includes("cmd") ? undefined : [`${prefix}${CURSOR_KEYS[key]}`];
  const [name] = CHARACTER_KEYS[key] ?? (key.length === 1 ? [key] : []);
  if (name === undefined) return undefined;
  if (held.length === 0 || /^(meta\+(enter|\w)|ctrl\+[a-gk-ln-z])$/.test(stroke)) return [`${prefix}${name}`];
  // tmux would drop the modifiers of a key such as Shift+Enter.
  return spelledOut(stroke);
}

/** A character key with its modifiers, as a modern terminal sends it. */
export function spelledOut(stroke: string): string[] {
  const held = stroke.split("+");
  const key = held.pop() ?? "";
  const bits = held.reduce((sum, modifier) => sum + 2 ** MODIFIERS.indexOf(modifier), 0);
  return ["Escape", `[${CHARACTER_KEYS[key]?.[1] ?? key.charCodeAt(0)};${bits + 1}u`];
}
