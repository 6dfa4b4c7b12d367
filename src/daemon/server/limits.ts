import { CodeTapError } from "../../protocol/errors.ts";
import type { App } from "./services.ts";

/** Each limit is far above what a person or an agent needs. docs/troubleshooting.md lists them with the rest. */
export const LIMITS = {
  bodyBytes: 8 * 2 ** 20,
  /** For the routes that read a body from anyone. */
  smallBodyBytes: 8192,
  /** For a hook with a whole file in it, attachments in a spec or a tool call, and a host tool's reply. */
  largeBodyBytes: 64 * 2 ** 20,
  /** Browsers send the cookies of every preview on this host to the app too. */
  headerBytes: 128 * 1024,
  nesting: 200,
  /** To send one request, an upload over a slow link included. */
  requestMs: 10 * 60_000,
  connections: 2000,
  streams: 250,
  frameBytes: 64 * 1024,
  /** A client that is this far behind is dropped. It gets a new snapshot when it comes back. */
  backlogBytes: 16 * 2 ** 20,
  calls: { max: 2000, timeWindow: 10_000 },
};

/** Stops a device or an agent that calls in a loop. Hooks follow the model's pace, and the owner can do worse. */
export function limitCalls(app: App): void {
  const count = app.createRateLimit({ ...LIMITS.calls, keyGenerator: ({ credential }) => JSON.stringify(credential) });
  app.addHook("onRequest", async (request) => {
    const { credential, routeOptions } = request;
    if (!credential || credential.kind === "owner" || routeOptions.url?.startsWith("/api/hooks/")) return;
    const used = await count(request);
    if (used.isAllowed || !used.isExceeded) return;
    const { max, timeWindow } = LIMITS.calls;
    throw new CodeTapError(
      "rate_limited",
      `More than ${max} calls came in ${timeWindow / 1000} seconds. Wait ${used.ttlInSeconds} seconds, and use /api/events in place of polling.`,
    );
  });
}

export function checkStreams(open: number): void {
  if (open < LIMITS.streams) return;
  throw new CodeTapError("rate_limited", `${LIMITS.streams} event streams are open. Close some tabs or programs.`);
}

/**
 * Call this before parsing. Megabytes of brackets would use up the memory, and checking them would overflow the stack.
 */
export function nestingFault(json: string): CodeTapError | undefined {
  let [depth, isInString] = [0, false];
  for (let index = 0; index < json.length; index++) {
    const char = json[index];
    if (char === "\\") index++;
    else if (char === '"') isInString = !isInString;
    else if (isInString) continue;
    else if (char === "]" || char === "}") depth--;
    else if ((char === "[" || char === "{") && ++depth > LIMITS.nesting)
      return new CodeTapError("too_large", `The body is nested more than ${LIMITS.nesting} deep. Flatten it.`);
  }
  return undefined;
}
