const DESCRIPTIONS = new Map([
  ["plan", "Reads and plans; changes nothing"],
  ["ask", "Asks before edits and commands"],
  ["edit", "Edits files without asking"],
  ["dontAsk", "Refuses whatever it would have to ask for"],
  ["auto", "The agent's own safety check decides for you"],
  ["yolo", "Does everything without asking"],
]);

export function describeMode(mode: string): string {
  return DESCRIPTIONS.get(mode) ?? "One of this agent's own modes";
}
