import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { TrimJob } from "../../src/protocol/trim.ts";
import type { Chat } from "./chat.ts";
import { waitFor } from "./wait.ts";

export const MARKER = "[Trimmed to save context";
/** The prompt that leaves a command running in the background. */
export const IN_BACKGROUND = {
  claude: 'call:Bash {"command":"sleep 987","run_in_background":true}',
  codex: 'call:exec_command {"cmd":"sleep 987","yield_time_ms":300}',
  gemini: 'call:run_shell_command {"command":"sleep 987","is_background":true}',
};

/** One whole turn, with whatever it asks for allowed. */
export async function allowedTurn(chat: Chat, prompt: string): Promise<void> {
  const replies = (await chat.texts("assistant")).length;
  await chat.send(prompt);
  await waitFor(`the turn ${prompt.slice(0, 40)}`, async () => {
    for (const { id, kind } of await chat.requests())
      if (kind === "approval") await chat.world.api.answer(id, { option: "allow" });
    return (await chat.texts("assistant")).length > replies && (await chat.session()).state === "idle";
  });
}

/** Has the agent read a large file, and gives a text that only the output holds. */
export async function readLargeFile(chat: Chat, name: string, lines = 300, andThen = ""): Promise<string> {
  const text = `Inside ${name} é`;
  chat.world.sandbox.writeFile(join(chat.cwd, `${name}.txt`), `${text}\n`.repeat(lines));
  await allowedTurn(chat, `run:cat ${name}.txt${andThen}`);
  return text;
}

/** Runs a turn, and gives all that the model was sent for it. */
export async function nextRequest(chat: Chat, word: string): Promise<string> {
  await chat.say(word);
  return requestFor(chat, `say:${word}`);
}

export function requestFor({ world }: Pick<Chat, "world">, prompt: string): string {
  return JSON.stringify(world.model.requests.findLast(({ prompts }) => prompts.at(-1)?.trim() === prompt)?.body);
}

export function jobWhere(chat: Chat, test: (job: TrimJob) => unknown): Promise<TrimJob> {
  return waitFor("the trim's job", async () => {
    const job = await chat.world.api.trim.job(chat.id);
    return job && Boolean(test(job)) && job;
  });
}

/** The agent's own file. Gemini names it by the start of the id, and Codex's ids begin with the time. */
export async function conversationFile(chat: Chat): Promise<string> {
  const { adapter, conversationId } = await chat.session();
  const copies = join(chat.world.paths.journal, adapter);
  const folder = existsSync(copies) ? copies : join(chat.world.home, `.${adapter}`);
  const endings = [`${conversationId}.jsonl`, `-${conversationId?.slice(0, 8)}.jsonl`];
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return join(folder, names.find((name) => endings.some((ending) => name.endsWith(ending))) ?? "none");
}
