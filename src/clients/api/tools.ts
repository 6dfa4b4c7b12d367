import type { ToolCallBody } from "../../protocol/tools.ts";
import type { Body, Call } from "./call.ts";

/** The routes behind `codetap mcp` and `codetap hooks guard`. */
export const toolsApi = (call: Call) => ({
  list: (byHand = false) => call("GET /api/tools", { query: { byHand } }),
  call: (name: string, body: ToolCallBody, signal?: AbortSignal) =>
    call("POST /api/tools/:name", { params: { name }, body, signal }),
  /** For the hooks that `codetap init` writes. */
  guard: (body: Body<"POST /api/guard">, signal?: AbortSignal) => call("POST /api/guard", { body, signal }),
  /** Whether agents started by hand have the tools. */
  register: (body: Body<"PUT /api/mcp">) => call("PUT /api/mcp", { body }),
});
