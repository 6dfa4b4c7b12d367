import type { DriverContext, HookCall } from "../adapter.ts";

/** Answers the hook that runs before a prompt goes to the model. Claude Code and Gemini CLI take the same reply. */
export async function answerPromptHook(context: DriverContext, call: HookCall): Promise<string | undefined> {
  await context.beforeTurn();
  const note = call.signal.aborted ? undefined : context.note();
  note?.told();
  return note && JSON.stringify({ hookSpecificOutput: { hookEventName: call.name, additionalContext: note.text } });
}
