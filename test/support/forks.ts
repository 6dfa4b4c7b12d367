import type { ForkBody } from "../../src/protocol/fork.ts";
import { withoutNote } from "../../src/protocol/upload-rules.ts";
import { Chat } from "./chat.ts";

export async function forkOf({ world, id }: Pick<Chat, "world" | "id">, body: ForkBody = {}): Promise<Chat> {
  const { sessionId } = await world.api.forks.start(id, body);
  return new Chat(world, sessionId, (await world.api.session(sessionId)).cwd);
}

/** Runs a turn, and gives the prompts before it in the model's request, and the whole of that. */
export async function pastOf(chat: Chat, word: string): Promise<{ prompts: string[]; request: string; model: string }> {
  await chat.say(word);
  const sent = chat.world.model.requests.findLast(({ prompts }) =>
    prompts.some((text) => text.includes(`say:${word}`)),
  );
  const prompts = (sent?.prompts ?? []).map((text) => withoutNote(text).trim());
  return {
    prompts: prompts.slice(0, prompts.indexOf(`say:${word}`)),
    request: JSON.stringify(sent?.body),
    model: sent?.model ?? "",
  };
}

export async function turnIds({ world, id }: Chat): Promise<string[]> {
  return (await world.api.turns(id)).turns.map((turn) => turn.id);
}
