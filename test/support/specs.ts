import type { Api } from "../../src/clients/api/api.ts";
import type { Criterion } from "../../src/protocol/check.ts";
import type { Spec } from "../../src/protocol/spec.ts";
import { notedFiles } from "../../src/protocol/upload-rules.ts";
import { type Reply, text } from "../model/dialect.ts";
import { plainReply, type Turn } from "../model/script.ts";
import type { AgentId } from "./agents.ts";

export const TOKENS = JSON.stringify({
  color: { $type: "color", blue: { $value: "#0066cc" }, action: { $value: "{color.blue}" } },
});
/** What `TOKENS` comes to in a spec. */
export const TOKEN_ROW = "| `color.action` | color | `#0066cc` from `color.blue` |";
export const LOGIN_FORM = "export function LoginForm() {\n  return <form>Forgot your password?</form>;\n}\n";
export const DESCRIBED = {
  description: "A sign-in form with two fields.",
  criteria: [
    { text: "It has a password field", command: "grep -q password src/login-form.tsx" },
    { text: "It looks like the picture" },
  ],
};

const LOOK: Record<AgentId, (path: string) => [tool: string, input: object]> = {
  claude: (path) => ["Read", { file_path: path }],
  codex: (path) => ["view_image", { path }],
  gemini: (path) => ["read_file", { file_path: path }],
};

export async function approvedSpec(api: Api, cwd: string, criteria: Criterion[], title = "Sign in"): Promise<Spec> {
  const { id, hash } = await api.specs.create({ cwd, title, criteria });
  return api.specs.approve(id, { cwd, hash });
}

/** A model that looks at the files that it is asked to describe, and then answers as real ones do: with more than the JSON. */
export function describingModel(agent: () => AgentId): (turn: Turn) => Reply {
  return (turn) => {
    if (!turn.prompt.includes("Describe the design")) return plainReply(turn);
    const path = notedFiles(turn.prompt)[turn.results.length];
    return path
      ? turn.moves.call(...LOOK[agent()](path))
      : [text(`Here it is:\n\`\`\`json\n${JSON.stringify(DESCRIBED)}\n\`\`\``)];
  };
}
