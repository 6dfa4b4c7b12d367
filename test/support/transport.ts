import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import type { Transport } from "../../src/clients/api/api.ts";
import { CodeTapError } from "../../src/protocol/errors.ts";

/** Opens a connection per call, so that none is left over from a daemon that was killed. */
export function tcpTransport(url: string, token: () => string | undefined): Transport {
  return async (method, path, json) => {
    const bearer = token();
    const headers = {
      ...(bearer !== undefined && { authorization: `Bearer ${bearer}` }),
      ...(json !== undefined && { "content-type": "application/json", "content-length": Buffer.byteLength(json) }),
    };
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request(url + path, { method, headers, agent: false }, resolve)
          .on("error", reject)
          .end(json);
      });
      return { status: response.statusCode ?? 0, body: await text(response) };
    } catch (error) {
      throw new CodeTapError("offline", `${method} ${url}${path}: ${String(error)}`);
    }
  };
}
