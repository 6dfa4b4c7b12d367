import type { OpenBody, Server } from "../../protocol/preview.ts";
import type { Call } from "./call.ts";

/** What a session's processes serve. */
export const serversApi = (call: Call) => ({
  list: async (id: string): Promise<Server[]> =>
    (await call("GET /api/sessions/:id/servers", { params: { id } })).servers,
  /** A link that works once. For a port that is not the session's it throws `needs_consent`, unless that is `named`. */
  open: (id: string, port: number, body: OpenBody = {}) =>
    call("POST /api/sessions/:id/servers/:port/open", { params: { id, port }, body }),
  stop: (id: string, port: number) => call("DELETE /api/sessions/:id/servers/:port", { params: { id, port } }),
});
