import type { JoinBody } from "../../protocol/joined-machine.ts";
import type { Call } from "./call.ts";

/** What goes before a route's path to call it on a joined machine. Nothing for the front itself. */
export function machineBase(id: string | undefined): string {
  return id ? `/api/machines/${encodeURIComponent(id)}` : "";
}

/** The daemons that this one has joined. Each is named by its id or its name. */
export const machinesApi = (call: Call) => ({
  list: () => call("GET /api/machines"),
  add: (body: JoinBody) => call("POST /api/machines", { body }),
  retry: (id: string) => call("POST /api/machines/:id/retry", { params: { id } }),
  remove: (id: string) => call("DELETE /api/machines/:id", { params: { id } }),
});
