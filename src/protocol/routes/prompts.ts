import { z } from "zod";
import { SavedPrompt } from "../prompt.ts";
import { Ok, USER } from "./route.ts";
import type { Table } from "./route.ts";

export const PROMPT_ROUTES = {
  "GET /api/prompts": { summary: "Saved prompts, newest first", takes: USER, reply: z.array(SavedPrompt) },
  "POST /api/prompts": {
    summary: "Save a prompt",
    takes: USER,
    body: SavedPrompt.pick({ text: true }),
    reply: SavedPrompt,
  },
  "DELETE /api/prompts/:id": { summary: "Forget a saved prompt", takes: USER, reply: Ok },
} satisfies Table;
