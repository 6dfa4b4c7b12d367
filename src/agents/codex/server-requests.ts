import { z } from "zod";
import type { ToolCall } from "../../protocol/item.ts";
import type { Answer } from "../../protocol/request.ts";
import type { AgentRequest } from "../adapter.ts";
import { jsonCall, shellCall } from "../conversation/tool-call.ts";
import * as ask from "../shared/requests.ts";
import { bareCommand } from "./tools-command.ts";

/** One of the app-server's requests as ours, and an answer as its JSON-RPC result. */
export interface ServerRequest {
  request: Omit<AgentRequest, "key" | "answer">;
  result: (answer: Answer) => object;
}

const Params = z.object({
  itemId: z.string().optional(),
  reason: z.string().nullish(),
  command: z.string().nullish(),
  permissions: z.unknown().optional(),
  additionalPermissions: z.unknown().optional(),
  networkApprovalContext: z.object({ host: z.string() }).nullish(),
  grantRoot: z.string().nullish(),
  serverName: z.string().optional(),
  message: z.string().optional(),
  _meta: z
    .object({ codex_approval_kind: z.string(), tool_name: z.string(), tool_params: z.unknown() })
    .optional()
    .catch(undefined),
  questions: z
    .array(
      z.object({
        id: z.string(),
        header: z.string().optional(),
        question: z.string(),
        options: z.array(z.object({ label: z.string(), description: z.string().optional() })).nullish(),
      }),
    )
    .optional(),
});
type Params = z.infer<typeof Params>;

/** `toolOf` finds a started item: a file change's request does not carry its diff. */
export function readServerRequest(
  method: string,
  raw: unknown,
  toolOf: (itemId: string) => ToolCall | undefined,
): ServerRequest | undefined {
  const params = Params.safeParse(raw).data;
  if (!params) return undefined;
  switch (method) {
    case "item/commandExecution/requestApproval": {
      const tool = params.command ? shellCall("shell", bareCommand(params.command)) : toolOf(params.itemId ?? "");
      const host = params.networkApprovalContext?.host;
      return approval(tool, params, host ? `any connection to ${host}` : "this same command", decision);
    }
    case "item/fileChange/requestApproval":
      return approval(toolOf(params.itemId ?? ""), params, editsCovered(params), decision);
    case "item/permissions/requestApproval": {
      const tool = jsonCall("more permissions", "other", undefined, params.permissions);
      return approval(tool, params, "these permissions, for every later command", ({ option }) => ({
        permissions: option === ask.DENY.id ? {} : params.permissions,
        scope: option === ask.ALLOW_SESSION_ID ? "session" : "turn",
      }));
    }
    case "mcpServer/elicitation/request":
      return elicitation(params);
    case "item/tool/requestUserInput":
      return question(params);
    default:
      return undefined;
  }
}

function approval(
  tool: ToolCall | undefined,
  params: Params,
  covers: string,
  result: ServerRequest["result"],
): ServerRequest {
  const title = tool ? ask.approvalTitle(tool) : "Allow this?";
  const text = [params.reason, ...alsoAsked(params)].filter(Boolean).join("\n") || undefined;
  return { request: { kind: "approval", title, text, tool, options: ask.approvalOptions(covers) }, result };
}

/** What a plain Allow grants besides the command or the diff. */
function alsoAsked({ networkApprovalContext: network, additionalPermissions, grantRoot }: Params): string[] {
  const withoutNulls = (_: string, value: unknown): unknown => value ?? undefined;
  return [
    ...(network ? [`It asks to connect to ${network.host}.`] : []),
    ...(additionalPermissions
      ? [`It asks for these permissions: ${JSON.stringify(additionalPermissions, withoutNulls)}`]
      : []),
    ...(grantRoot ? [`It asks to write anywhere under ${grantRoot} for the rest of the session.`] : []),
  ];
}

function editsCovered({ grantRoot }: Params): string {
  return grantRoot ? `any edit under ${grantRoot}` : "any edit of these same files";
}

function decision({ option }: Answer): object {
  return { decision: option === ask.DENY.id ? "decline" : option === ask.ALLOW.id ? "accept" : "acceptForSession" };
}

function elicitation(params: Params): ServerRequest {
  const { _meta: call, serverName = "MCP", message = "" } = params;
  if (!call) {
    const text = `${message}\n\nFill this in at the terminal, or decline it here.`;
    const options = [{ id: "decline", label: "Decline" }];
    return {
      request: { kind: "dialog", title: `${serverName} asks for input`, text, options },
      result: () => ({ action: "decline" }),
    };
  }
  const tool = jsonCall(`${serverName}.${call.tool_name}`, "mcp", undefined, call.tool_params);
  return approval(tool, params, `any use of ${tool.name}`, ({ option }) => {
    if (option === ask.DENY.id) return { action: "decline" };
    return { action: "accept", content: {}, ...(option === ask.ALLOW_SESSION_ID && { _meta: { persist: "session" } }) };
  });
}

function question({ questions: asked = [] }: Params): ServerRequest {
  const questions = asked.map(({ question: text, header, options }) => {
    // Codex's own UI picks one, but the model takes several, and a question cannot say which it wants.
    return { text, header, choices: options ?? [], multiple: true, freeText: true };
  });
  return {
    request: { kind: "question", title: ask.questionTitle(questions), questions, options: ask.QUESTION_OPTIONS },
    result({ option, answers = [] }) {
      const given = asked.map(({ id }, index) => {
        const { choices = [], text } = answers[index] ?? {};
        return [id, { answers: [...choices, ...(text ? [`user_note: ${text}`] : [])] }];
      });
      return { answers: option === "cancel" ? {} : Object.fromEntries(given) };
    },
  };
}
