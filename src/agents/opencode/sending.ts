// The server may drop a call whose client has gone. So a prompt is kept until the server has answered, and the next
// daemon sends it again if it never arrived. It has its ids already, which makes a second arrival the same prompt.
import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { parseJson, readText } from "../../platform/files.ts";
import { isNotFound, type Server } from "./server.ts";

const Prompt = z.object({ sessionId: z.string(), body: z.looseObject({ messageID: z.string() }) });
export type Prompt = z.infer<typeof Prompt>;
const Messages = z.array(z.object({ info: z.object({ time: z.object({ created: z.number() }) }) }));

export async function sendPrompt(server: Server, folder: string, prompt: Prompt): Promise<void> {
  ignoreDiskFull(() => fs.writeFileSync(keptPath(folder), JSON.stringify(prompt), { mode: 0o600 }));
  try {
    await server.post(`/session/${prompt.sessionId}/prompt_async`, prompt.body);
  } finally {
    // The sender is told of any other failure, and a later daemon must not send the prompt behind their back.
    if (!server.isClosed) fs.rmSync(keptPath(folder), { force: true });
  }
}

/** The prompt for this conversation that an earlier daemon began to send, if the server does not have it. */
export async function takeLostPrompt(server: Server, folder: string, sessionId: string): Promise<Prompt | undefined> {
  const prompt = Prompt.safeParse(parseJson(readText(keptPath(folder)))).data;
  const isMissing = (error: unknown): true => {
    if (isNotFound(error)) return true;
    throw error;
  };
  const path = `/session/${sessionId}/message/${prompt?.body.messageID}`;
  if (prompt?.sessionId === sessionId && (await server.get(path).then(() => false, isMissing))) return prompt;
  fs.rmSync(keptPath(folder), { force: true });
  return undefined;
}

/** Proves that a message never arrived, for a daemon that died before it had even kept the prompt. */
export async function hasNoMessageSince(server: Server, sessionId: string, at: number): Promise<boolean> {
  const newest = Messages.parse(await server.get(`/session/${sessionId}/message?limit=1`));
  return newest.every(({ info }) => info.time.created < at);
}

function keptPath(folder: string): string {
  return join(folder, "opencode-sending.json");
}
