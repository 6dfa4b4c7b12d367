import type { DriverContext, HookCall } from "../adapter.ts";

/**
 * Answers the hook that runs before a prompt goes to the model. Claude Code and Gemini CLI take the same reply.
 * `remark` is the driver's own word to the model.
 */
export async function answerPromptHook(
  context: DriverContext,
  call: HookCall,
  remark?: string,
): Promise<string | undefined> {
  await context.beforeTurn();
  const note = call.signal.aborted ? undefined : context.note();
  note?.told();
  const additionalContext = [remark, note?.text].filter(Boolean).join("\n");
  if (!additionalContext) return undefined;
  return JSON.stringify({ hookSpecificOutput: { hookEventName: call.name, additionalContext } });
}
