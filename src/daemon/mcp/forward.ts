import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { tokenPath } from "../../core/sessions/launch-files.ts";
import { poll } from "../../platform/async.ts";
import { parseJson, readText } from "../../platform/files.ts";
import type { Home } from "../../platform/home.ts";
import { tryConnect } from "../../platform/sockets.ts";
import { LOST_CALL, NO_DAEMON, RESTART_MS } from "../../protocol/mcp.ts";
import { McpReply } from "../../protocol/tools.ts";

const Refusal = z.object({ error: z.string() });

/** Calls a tool by its route, with the launch's own token, so that all of the guard applies. A failure is a reply too. */
export async function forwardCall(
  home: Home,
  folder: string,
  name: string,
  input: Record<string, unknown>,
  signal: AbortSignal,
): Promise<McpReply> {
  const socket = await poll<Socket | true | undefined>(
    () => signal.aborted || tryConnect(home.socket),
    RESTART_MS,
    100,
  );
  if (!socket) return failure(NO_DAEMON);
  try {
    if (socket === true) throw signal.reason;
    const headers = { authorization: `Bearer ${readText(tokenPath(folder))}`, "content-type": "application/json" };
    const path = `/api/tools/${encodeURIComponent(name)}`;
    const sent = request({ createConnection: () => socket, host: "127.0.0.1", method: "POST", path, headers, signal });
    sent.on("error", () => undefined).end(JSON.stringify({ input }));
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    const body = parseJson(await text(response));
    return McpReply.safeParse(body).data ?? failure(Refusal.parse(body).error);
  } catch {
    return failure(signal.aborted ? "The call was cancelled." : LOST_CALL);
  }
}

function failure(cause: string): McpReply {
  return { text: cause, isError: true };
}
