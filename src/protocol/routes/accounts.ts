import { z } from "zod";
import { Account, AccountBody } from "../account.ts";
import { Flag, Text, USER } from "./route.ts";
import type { Table } from "./route.ts";

export const ACCOUNT_ROUTES = {
  "GET /api/accounts": {
    summary:
      "The named accounts; with `check`, whether each is signed in; with `cwd`, which are its project's defaults",
    takes: USER,
    query: z.object({ check: Flag, cwd: Text }),
    reply: z.array(Account),
  },
  "POST /api/accounts": {
    summary: "Add an account, and say how to sign it in",
    takes: USER,
    body: AccountBody,
    reply: Account,
  },
  "DELETE /api/accounts/:name": {
    summary: "Remove an account and its variables. Its home folder stays, with its conversations",
    takes: USER,
    query: z.object({ adapter: Text }),
    reply: Account,
  },
} satisfies Table;
