import type { KeysBody } from "../../protocol/session.ts";
import type { Call } from "./call.ts";

/** The user's own shell in a session's folder. */
export const shellsApi = (call: Call) => ({
  open: (id: string) => call("POST /api/sessions/:id/shell", { params: { id } }),
  press: (id: string, body: KeysBody) => call("POST /api/sessions/:id/shell/keys", { params: { id }, body }),
  output: async (id: string): Promise<string> =>
    (await call("GET /api/sessions/:id/shell/output", { params: { id } })).text,
  close: (id: string) => call("DELETE /api/sessions/:id/shell", { params: { id } }),
});
