import { z } from "zod";

export const CommonHook = z.object({
  session_id: z.string(),
  transcript_path: z.string(),
  cwd: z.string(),
  timestamp: z.string(),
  /** Only a SessionStart has it. */
  source: z.string().optional(),
});
/** A SessionEnd for the process, and not for `/clear`. */
export const ExitHook = z.object({ reason: z.literal("exit"), timestamp: z.string() });
export const PromptHook = z.object({ prompt: z.string() });
export const ToolHook = z.object({ tool_name: z.string(), tool_input: z.unknown() });
export const NotificationHook = z.object({
  notification_type: z.literal("ToolPermission"),
  details: z.object({ title: z.string(), command: z.string(), fileName: z.string(), fileDiff: z.string() }).partial(),
});

/** The prompt as it was typed, without the files and context that Gemini adds. */
export function typedPrompt(prompt: string): string {
  return (
    prompt.replace(/<hook_context>.*?<\/hook_context>/gs, "").split("--- Content from referenced files ---")[0] ?? ""
  );
}
