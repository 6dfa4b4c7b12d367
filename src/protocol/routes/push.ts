import { PushBody, PushStatus } from "../push.ts";
import { DEVICE, Ok } from "./route.ts";
import type { Table } from "./route.ts";

export const PUSH_ROUTES = {
  "GET /api/push": { summary: "This device's notifications", takes: DEVICE, reply: PushStatus },
  "PUT /api/push": {
    summary: "Subscribe this device, or change its choices",
    takes: DEVICE,
    body: PushBody,
    reply: PushStatus,
  },
  "DELETE /api/push": { summary: "Send this device no more notifications", takes: DEVICE, reply: PushStatus },
  "POST /api/push/test": {
    summary: "Send this device a notification; 503 says why that failed",
    takes: DEVICE,
    reply: Ok,
  },
} satisfies Table;
