import { z } from "zod";
import { ToolCall } from "./item.ts";

const size = {
  bytes: z.number().describe("What a trim takes out of each model request"),
  tokens: z.number().describe("An estimate of the same in tokens"),
};

export const TrimCall = ToolCall.pick({ name: true, category: true, summary: true }).extend({
  id: z.string().describe("The id of its item"),
  ...size,
});
export type TrimCall = z.infer<typeof TrimCall>;

export const TrimTotal = z.object({ calls: z.number(), ...size });
export type TrimTotal = z.infer<typeof TrimTotal>;

export const TrimJob = z
  .object({
    action: z.enum(["trim", "undo"]),
    state: z.enum(["waiting", "running", "done", "failed", "cancelled"]),
    reason: z.string().optional().describe("What it waits for, or why it failed"),
    needsConsent: z.boolean().optional().describe("The agent is idle, but restarting it has the cost in `reason`"),
    byAgent: z.boolean().describe("The agent asked for it, and not the user"),
    trimmed: TrimTotal.optional().describe("Of a trim: what it takes out"),
  })
  .meta({ id: "TrimJob" });
export type TrimJob = z.infer<typeof TrimJob>;

export const TrimListing = z.object({
  calls: z.array(TrimCall).describe("The heaviest first"),
  total: TrimTotal.describe("Of all calls that can be trimmed, also those past the limit"),
  undoable: z.number().describe("How many trims can be undone, the last one first"),
  cost: z.string().optional().describe("What any trim or undo costs with this agent"),
  warnings: z.array(z.string()).describe("What restarting the live agent would cost now"),
  inheritsFrom: z.string().optional().describe("The conversation whose file holds the start of this one"),
  job: TrimJob.optional().describe("The trim or undo that is under way, else the last one"),
});
export type TrimListing = z.infer<typeof TrimListing>;

export const TrimConsent = z.object({ force: z.boolean().optional().describe("Go on in spite of the warnings") });
export type TrimConsent = z.infer<typeof TrimConsent>;

export const TrimBody = TrimConsent.extend({
  items: z.array(z.string()).min(1).max(10_000).optional(),
  all: z.boolean().optional(),
}).refine(({ items, all }) => (items !== undefined) !== (all === true), "Give either `items` or `all`");
export type TrimBody = z.infer<typeof TrimBody>;
