import type { Call } from "./call.ts";

export const promptsApi = (call: Call) => ({
  list: () => call("GET /api/prompts"),
  save: (text: string) => call("POST /api/prompts", { body: { text } }),
  remove: (id: string) => call("DELETE /api/prompts/:id", { params: { id } }),
});
