// Conversations get into OpenCode's database through its own `import`, which puts them in the folder that it runs in.
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { filesUnder, parseJson, readText } from "../../platform/files.ts";
import { readOnly } from "../../platform/sqlite/database.ts";
import { type Finished, runProgram } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import type { Launch } from "../adapter.ts";
import { sessionIn, type SessionRow, type WholeMessage } from "./database.ts";
import { databasePath, stepsFolder } from "./paths.ts";
import { rebuild, type Rebuilt } from "./rebuild.ts";

type Where = Pick<Launch, "binary" | "cwd" | "env">;

const IMPORT_MS = 120_000;

export function savedSession(database: string, id: string): SessionRow | undefined {
  return fs.existsSync(database) ? readOnly(database, (db) => sessionIn(db, id)) : undefined;
}

export function findSession(database: string, id: string): SessionRow {
  const session = savedSession(database, id);
  if (session) return session;
  throw new CodeTapError("not_found", "OpenCode has deleted that conversation, so it cannot go on. Begin a new one.");
}

/**
 * Moves the conversation to this folder, since OpenCode works in the folder that a conversation names, wherever its
 * server runs. If OpenCode has deleted the conversation, it is imported again from the kept copy at `copyPath`.
 */
export async function prepareResume(where: Where, id: string, copyPath: string | undefined): Promise<void> {
  const database = databasePath(where.env);
  if (copyPath && fs.existsSync(copyPath) && !savedSession(database, id)) return importCopy(where, copyPath);
  const session = findSession(database, id);
  if (session.cwd !== where.cwd) await importConversation(where, session, []);
}

async function importCopy(where: Where, path: string): Promise<void> {
  const read = (file: string): Rebuilt => rebuild((readText(file) ?? "").split("\n").map(parseJson));
  const [conversation, subagents] = [read(path), filesUnder(stepsFolder(path)).map(read)];
  await importConversation(where, conversation, conversation.messages);
  for (const one of subagents) await importConversation(where, { ...one, parentId: conversation.id }, one.messages);
}

/** If OpenCode has the conversation already, only its folder changes. */
export async function importConversation(
  where: Where,
  { id, title, parentId }: Pick<SessionRow, "id" | "title"> & Partial<Pick<SessionRow, "parentId">>,
  wholeMessages: WholeMessage[],
): Promise<void> {
  const messages = wholeMessages.map(({ id: messageID, data, parts }) => ({
    info: { ...data, id: messageID, sessionID: id },
    parts: parts.map((part) => ({ ...part.data, id: part.id, messageID, sessionID: id })),
  }));
  const folder = fs.mkdtempSync(join(tmpdir(), "codetap-"));
  try {
    const [path, now] = [join(folder, "conversation.json"), Date.now()];
    const info = {
      id,
      title,
      parentID: parentId ?? undefined,
      slug: id,
      version: "codetap",
      time: { created: now, updated: now },
    };
    await fs.promises.writeFile(path, JSON.stringify({ info, messages }));
    const { code, stdout, stderr } = await runCommand(where, "import", path);
    if (code === 0 && stdout.includes(id)) return;
    const cause = oneLine(plainText(stderr || stdout), 300);
    throw new CodeTapError("agent_failed", `OpenCode did not take the conversation (${cause}). Try again.`);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs an OpenCode command with no plugins and none of the project's settings. */
export function runCommand({ binary, cwd, env }: Where, ...args: string[]): Promise<Finished> {
  const plain = { ...env, OPENCODE_PURE: "1", OPENCODE_DISABLE_PROJECT_CONFIG: "1" };
  return runProgram({ argv: [binary, ...args], cwd, env: plain }, { timeoutMs: IMPORT_MS });
}
