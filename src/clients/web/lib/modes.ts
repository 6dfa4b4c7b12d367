const MODES = new Map([
  ["plan", { label: "Plan only", allows: "Reads and plans, and changes nothing" }],
  ["ask", { label: "Ask first", allows: "Asks before edits and commands" }],
  ["edit", { label: "Edit files", allows: "Edits files by itself, and asks before commands" }],
  ["yolo", { label: "Never ask", allows: "Edits and runs anything on your computer without asking" }],
  ["dontAsk", { label: "Only what is allowed", allows: "Refuses whatever it would have to ask for" }],
  ["auto", { label: "Let it judge", allows: "The agent's own safety check decides for you" }],
]);

/** A mode that only its agent knows keeps the agent's name for it. */
export function nameMode(mode: string): string {
  return MODES.get(mode)?.label ?? mode;
}

export function describeMode(mode: string): string {
  return MODES.get(mode)?.allows ?? "One of this agent's own modes. CodeTap does not know what it allows";
}

/** Splits off up to four modes to show first: those that all agents share, or else the agent's first four. */
export function splitModes(modes: readonly string[]): { usual: string[]; others: string[] } {
  const shared = modes.filter((mode) => ["plan", "ask", "edit", "yolo"].includes(mode));
  const usual = shared.length > 0 ? shared : modes.slice(0, 4);
  return { usual, others: modes.filter((mode) => !usual.includes(mode)) };
}
