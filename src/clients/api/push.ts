import type { PushBody } from "../../protocol/push.ts";
import type { Call } from "./call.ts";

/** The notifications of the device that calls. */
export const pushApi = (call: Call) => ({
  status: () => call("GET /api/push"),
  update: (body: PushBody) => call("PUT /api/push", { body }),
  turnOff: () => call("DELETE /api/push"),
  test: () => call("POST /api/push/test"),
});
