import type { ServerResponse } from "node:http";

export function sendJson(response: ServerResponse, status: number, value: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}

/** Starts a stream of server-sent events. The function it returns throws once the agent has hung up. */
export function openEvents(response: ServerResponse): (data: object, type?: string) => void {
  response.writeHead(200, { "content-type": "text/event-stream" });
  return (data, type) => {
    if (response.destroyed) throw new Error("The agent hung up");
    response.write(`${type ? `event: ${type}\n` : ""}data: ${JSON.stringify({ type, ...data })}\n\n`);
  };
}
