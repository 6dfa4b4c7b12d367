import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { z } from "zod";
import { sessionTool } from "../../../core/tools/toolbox.ts";
import type { Tool } from "../../../core/tools/toolbox.ts";
import { ignoreDiskFull } from "../../../platform/disk.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { Item } from "../../../protocol/item.ts";
import { MessageText, Settings } from "../../../protocol/session.ts";
import type { Services } from "../services.ts";

export const ChildAccount = z
  .string()
  .optional()
  .describe("Only your own or the project's default, and left out it is one of those");
const SessionId = z.string().describe("From list_sessions or start_session");

/** What an agent can do to its own session and those that it starts. */
export function sessionTools({ core, catalog, sessions, access }: Services): Tool[] {
  const mayReach = (from: string, id: string): boolean => access.mayReach({ kind: "launch", sessionId: from }, id);
  const reach = (from: string, id: string): string => {
    if (mayReach(from, id)) return core.records.get(id).id;
    throw new CodeTapError("forbidden", "You can reach only your own session and those that you started.");
  };

  return [
    sessionTool({
      name: "list_sessions",
      description: "List your own CodeTap session and the running ones that you started, with their state.",
      effect: "reads",
      input: {},
      run: (_, caller) =>
        catalog
          .active()
          .filter(({ sessionId }) => mayReach(caller.sessionId, sessionId))
          .map(({ sessionId, adapter, account, cwd, title, state }) => {
            return { sessionId, you: sessionId === caller.sessionId, adapter, account, cwd, title, state };
          }),
    }),
    sessionTool({
      name: "read_session",
      description: "Read the state and the newest messages of a session that you started.",
      effect: "reads",
      input: { sessionId: SessionId, limit: z.int().min(1).max(100).default(10) },
      async run({ sessionId, limit }, caller) {
        const id = reach(caller.sessionId, sessionId);
        const { items } = await catalog.items(id, { limit });
        const { state, lastTurn, limitWait } = catalog.session(id);
        ignoreDiskFull(() => core.unread.markReadBy(caller.sessionId, id));
        const turn = lastTurn && { outcome: lastTurn.outcome, reason: lastTurn.reason };
        const goesOnAt = limitWait?.until && new Date(limitWait.until).toISOString();
        return { state, lastTurn: turn, goesOnAt, items: items.map(inBrief) };
      },
    }),
    sessionTool({
      name: "start_session",
      description: "Start another coding agent with a prompt. It works on its own, and the user sees it in CodeTap.",
      effect: "changes",
      input: {
        prompt: MessageText,
        adapter: z.enum(core.agents.ids()).optional(),
        account: ChildAccount,
        model: z.string().optional(),
        mode: z.enum(["plan", "ask", "edit", "yolo"]).optional().describe("At most your own, which is the default"),
        cwd: z.string().optional().describe("Default: your folder"),
      },
      async run({ prompt, adapter, account, model, mode, cwd = "." }, caller) {
        const settings = Settings.safeParse({ model, permissionMode: mode }).data;
        if (!settings) throw new CodeTapError("bad_request", "The model must be one word.");
        const body = { ...settings, prompt, adapter, account, cwd: resolve(caller.cwd, cwd) };
        return { sessionId: (await sessions.start(body, caller.sessionId)).sessionId };
      },
    }),
    sessionTool({
      name: "send_message",
      description: "Send a message to a session that you started. It waits its turn if that agent is busy.",
      effect: "changes",
      input: { sessionId: SessionId, text: MessageText },
      async run({ sessionId, text }, caller) {
        const message = { id: randomUUID(), text, as: "text" } as const;
        const { state, reason } = core.outbox.describe(
          await sessions.send(reach(caller.sessionId, sessionId), message, false),
        );
        return { state, reason };
      },
    }),
  ];
}

/** Another agent's tool output would fill the reader's context. */
function inBrief(item: Item): object {
  const { kind, provisional } = item;
  if (kind === "tool") return { kind, summary: item.summary, status: item.status };
  return { kind, text: item.text, provisional };
}
