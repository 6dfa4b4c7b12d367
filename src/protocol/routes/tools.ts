import { z } from "zod";
import { HookSetup } from "../machine.ts";
import { StartBody } from "../session.ts";
import { McpReply, ToolCallBody, ToolInfo } from "../tools.ts";
import { OWNER, OWNER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

/** The command passes on whatever word its hook gave it. */
const Moment: z.ZodType<"pre" | "post", string> = z.enum(["pre", "post"]);

export const TOOL_ROUTES = {
  "GET /api/tools": {
    summary: "The MCP tools of the caller; with `byHand`, those of an agent started by hand",
    takes: OWNER_OR_AGENT,
    query: z.object({ byHand: z.stringbool().default(false) }),
    reply: z.array(ToolInfo),
  },
  "POST /api/tools/:name": {
    summary: "Call an MCP tool. The token says which session calls",
    takes: OWNER_OR_AGENT,
    body: ToolCallBody,
    bodySize: "large",
    reply: McpReply,
  },
  "PUT /api/mcp": {
    summary: "Register `codetap mcp` with agents started by hand, or take it out again",
    takes: OWNER,
    body: StartBody.pick({ adapter: true, env: true }).extend({ install: z.boolean() }),
    reply: z.array(HookSetup),
  },
  "POST /api/guard": {
    summary: "A hook that `codetap init` wrote, before or after an edit",
    takes: OWNER_OR_AGENT,
    body: z.object({ adapter: z.string(), moment: Moment, payload: z.string() }),
    bodySize: "large",
    reply: z.object({ output: z.string().describe("What the hook prints") }),
  },
} satisfies Table;
