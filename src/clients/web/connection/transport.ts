import { CodeTapError } from "../../../protocol/errors.ts";
import { SUBPROTOCOL, TOKEN_SUBPROTOCOL_PREFIX } from "../../../protocol/events.ts";
import type { Transport } from "../../api/api.ts";
import { parseObject, refusal } from "../../api/call.ts";
import type { OpenSocket } from "../../api/link.ts";

const READ_TIMEOUT_MS = 15_000;
/** A command may wait for an agent to start or to take keys. */
const COMMAND_TIMEOUT_MS = 30_000;
/** A spec's attachments travel in its body. */
const SLOW_BYTES_PER_MS = 20;
const PROXY_LIMIT = "A proxy in front of CodeTap refused a file of this size. Raise its limit on request bodies.";

/** In each of these transports, `base` is put before the path. It leads to a joined machine. */
export function httpTransport(token?: string, base = ""): Transport {
  return async (method, path, json) => {
    const headers = new Headers();
    if (token !== undefined) headers.set("authorization", `Bearer ${token}`);
    if (json !== undefined) headers.set("content-type", "application/json");
    const signal = AbortSignal.timeout(
      method === "GET" ? READ_TIMEOUT_MS : COMMAND_TIMEOUT_MS + Math.floor((json?.length ?? 0) / SLOW_BYTES_PER_MS),
    );
    try {
      const reply = await fetch(base + path, { method, headers, body: json, signal, cache: "no-store" });
      return { status: reply.status, body: await reply.text() };
    } catch (cause) {
      const what = signal.aborted ? "CodeTap did not answer in time" : "CodeTap cannot be reached";
      throw new CodeTapError("offline", `${what}. Check the network, and that your computer is awake.`, { cause });
    }
  };
}

export function eventSocket(token: string, base = ""): OpenSocket {
  return (on) => {
    const url = `${location.origin.replace(/^http/, "ws")}${base}/api/events`;
    const socket = new WebSocket(url, [SUBPROTOCOL, TOKEN_SUBPROTOCOL_PREFIX + token]);
    socket.addEventListener("message", (event) => on.message(String(event.data)));
    socket.addEventListener("close", (event) => on.close(event.code));
    return socket;
  };
}

export type PutFile = (
  url: string,
  file: Blob,
  signal: AbortSignal,
  onProgress: (part: number) => void,
) => Promise<void>;

/**
 * Uses XMLHttpRequest, since `fetch` reports no progress. A slow upload may take any time, but one that stalls fails.
 */
export function fileTransport(token: string, base = ""): PutFile {
  return (url, file, signal, onProgress) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = new XMLHttpRequest();
      const abort = (): void => request.abort();
      let stalled = setTimeout(abort, COMMAND_TIMEOUT_MS);
      signal.addEventListener("abort", abort);
      request.upload.addEventListener("progress", ({ loaded, total }) => {
        clearTimeout(stalled);
        stalled = setTimeout(abort, COMMAND_TIMEOUT_MS);
        onProgress(total > 0 ? loaded / total : 0);
      });
      request.addEventListener("loadend", () => {
        clearTimeout(stalled);
        const { status, responseText: body } = request;
        if (status === 200) resolve();
        else if (status === 0) reject(new CodeTapError("offline", "The upload was cut off."));
        else if (status === 413 && !parseObject(body)) reject(new CodeTapError("too_large", PROXY_LIMIT));
        else reject(refusal({ status, body }));
      });
      request.open("PUT", base + url);
      request.setRequestHeader("authorization", `Bearer ${token}`);
      request.send(file);
    });
}
