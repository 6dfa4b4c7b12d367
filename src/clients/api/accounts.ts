import type { AccountBody } from "../../protocol/account.ts";
import type { Call, Query } from "./call.ts";

export const accountsApi = (call: Call) => ({
  list: (query?: Query<"GET /api/accounts">) => call("GET /api/accounts", { query }),
  add: (body: AccountBody) => call("POST /api/accounts", { body }),
  remove: (name: string, adapter?: string) =>
    call("DELETE /api/accounts/:name", { params: { name }, query: { adapter } }),
});
