// Conversations get into OpenCode's database through its own `import`, which puts them in the folder that it runs in.
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readOnly } from "../../platform/sqlite/database.ts";
import { type Finished, runProgram } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import type { Launch } from "../adapter.ts";
import { sessionIn, type SessionRow } from "./database.ts";
import { databasePath } from "./paths.ts";

type Where = Pick<Launch, "binary" | "cwd" | "env">;

const IMPORT_MS = 120_000;

export function findSession(database: string, id: string): SessionRow {
  const session = fs.existsSync(database) ? readOnly(database, (db) => sessionIn(db, id)) : undefined;
  if (session) return session;
  throw new CodeTapError("not_found", "OpenCode has deleted that conversation, so it cannot go on. Begin a new one.");
}

/** OpenCode works in the folder that a conversation names, wherever its server runs. */
export async function moveConversation(where: Where, id: string): Promise<void> {
  const session = findSession(databasePath(where.env), id);
  if (session.cwd !== where.cwd) await importConversation(where, session, []);
}

/** Of one that is there already, only the folder changes. */
export async function importConversation(
  where: Where,
  { id, title }: Pick<SessionRow, "id" | "title">,
  messages: object[],
): Promise<void> {
  const folder = fs.mkdtempSync(join(tmpdir(), "codetap-"));
  try {
    const [path, now] = [join(folder, "conversation.json"), Date.now()];
    const info = { id, title, slug: id, version: "codetap", time: { created: now, updated: now } };
    await fs.promises.writeFile(path, JSON.stringify({ info, messages }));
    const { code, stdout, stderr } = await runCommand(where, "import", path);
    if (code === 0 && stdout.includes(id)) return;
    const cause = oneLine(plainText(stderr || stdout), 300);
    throw new CodeTapError("agent_failed", `OpenCode did not take the conversation (${cause}). Try again.`);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** With no plugins, and nothing of the project's own. */
export function runCommand({ binary, cwd, env }: Where, ...args: string[]): Promise<Finished> {
  const plain = { ...env, OPENCODE_PURE: "1", OPENCODE_DISABLE_PROJECT_CONFIG: "1" };
  return runProgram({ argv: [binary, ...args], cwd, env: plain }, { timeoutMs: IMPORT_MS });
}
