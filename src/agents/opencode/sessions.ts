// The server's calls for conversations, which it names sessions.
import { z } from "zod";
import { maybeString } from "../conversation/lenient.ts";
import type { Server } from "./server.ts";

const Session = z.object({ id: z.string(), directory: z.string(), parentID: maybeString });
export type Session = z.infer<typeof Session>;

export async function createSession(server: Server): Promise<Session> {
  return Session.parse(await server.post("/session"));
}

export async function forkSession(server: Server, id: string): Promise<Session> {
  return Session.parse(await server.post(`/session/${id}/fork`));
}

export async function readSession(server: Server, id: string): Promise<Session> {
  return Session.parse(await server.get(`/session/${id}`));
}
