import { z } from "zod";
import { Device, Pairing, SignIn } from "../machine.ts";
import { ANYONE, Ok, USER } from "./route.ts";
import type { Table } from "./route.ts";

const Named = z.object({ name: z.string().max(200).optional().describe("Shown by `codetap devices`") });

export const ACCESS_ROUTES = {
  "GET /api/auth/login": {
    summary: "Whether a password is taken",
    takes: ANYONE,
    reply: z.object({ password: z.boolean() }),
  },
  "POST /api/auth/login": {
    summary: "Sign in by password",
    takes: ANYONE,
    body: Named.extend({ password: z.string().max(1000) }),
    bodySize: "small",
    reply: SignIn,
  },
  "POST /api/auth/pair": {
    summary: "Sign in by pairing code",
    takes: ANYONE,
    body: Named.extend({ code: z.string().max(100) }),
    bodySize: "small",
    reply: SignIn,
  },
  "POST /api/pairings": { summary: "Make a pairing code that works once", takes: USER, reply: Pairing },
  "GET /api/devices": { summary: "The paired devices", takes: USER, reply: z.array(Device) },
  "PATCH /api/devices/:id": {
    summary: "Rename a device",
    takes: USER,
    body: z.object({ name: z.string().max(200) }),
    reply: Ok,
  },
  "DELETE /api/devices/:id": { summary: "Revoke a device and close its connections", takes: USER, reply: Ok },
} satisfies Table;
