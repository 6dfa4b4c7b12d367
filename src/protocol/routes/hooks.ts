import { z } from "zod";
import { HookSetup } from "../machine.ts";
import { StartBody } from "../session.ts";
import { AGENT, OWNER } from "./route.ts";
import type { Table } from "./route.ts";

const HOOK = {
  headers: z.looseObject({
    "x-hook-id": z.string().optional(),
    "x-hook-retry": z.string().optional(),
    "x-hook-parent": z
      .string()
      .regex(/^[1-9]\d*$/)
      .optional(),
  }),
  body: z.string().default(""),
  bodySize: "large",
} as const;

export const HOOK_ROUTES = {
  "POST /api/hooks/:name": {
    summary: "A launch's hook. The token says whose; the reply is what the hook prints",
    takes: AGENT,
    onlyReports: true,
    ...HOOK,
  },
  "POST /api/guests/:adapter/hooks/:name": { summary: "A hook of an agent started by hand", takes: OWNER, ...HOOK },
  "PUT /api/guests": {
    summary: "Follow agents started by hand, or stop that: installs or removes the hooks it takes",
    takes: OWNER,
    body: StartBody.pick({ adapter: true, env: true }).extend({ follow: z.boolean() }),
    reply: z.array(HookSetup),
  },
} satisfies Table;
