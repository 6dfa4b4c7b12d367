import { z } from "zod";
import { UsageReport } from "../usage.ts";
import { Flag, Text, USER } from "./route.ts";
import type { Table } from "./route.ts";

export const USAGE_ROUTES = {
  "GET /api/usage": {
    summary: "The limits of each agent's plan, and tokens by day; with `wait`, once all that is saved is counted",
    takes: USER,
    query: z.object({
      days: z.coerce.number().int().min(1).max(1000).default(30).describe("How many, with today"),
      timeZone: Text.describe("Such as Europe/Oslo. By default, the daemon's"),
      wait: Flag,
    }),
    reply: UsageReport,
  },
} satisfies Table;
