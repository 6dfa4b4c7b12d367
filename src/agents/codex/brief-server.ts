import { spawn } from "node:child_process";
import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import { signalProcess } from "../../platform/programs.ts";
import { onLines } from "../../platform/stream-lines.ts";
import { VERSION } from "../../protocol/build.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Launch } from "../adapter.ts";

const Reply = z.object({
  id: z.number(),
  method: z.undefined().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});
const LIFE_MS = 20_000;

export type Call = (method: string, params: object) => Promise<unknown>;

/** Runs an app-server of its own for a few calls, one at a time, and waits for its end. */
export async function withBriefServer<T>(
  { binary, env }: Pick<Launch, "binary" | "env">,
  args: string[],
  use: (call: Call) => Promise<T>,
): Promise<T> {
  const child = spawn(binary, ["app-server", ...args], { cwd: "/", env, detached: true });
  const timer = setTimeout(() => child.pid && signalProcess(-child.pid, "SIGKILL"), LIFE_MS);
  const ended = new Promise<undefined>((resolve) => {
    child.on("error", () => resolve(undefined)).on("exit", () => resolve(undefined));
  });
  const write = (frame: object): unknown => child.stdin.write(`${JSON.stringify(frame)}\n`);
  let id = 0;
  let said = "";
  let hear: (reply: z.infer<typeof Reply>) => void = () => undefined;
  child.stdin.on("error", () => undefined);
  child.stderr.setEncoding("utf8").on("data", (text: string) => (said = (said + text).slice(-500)));
  onLines(child.stdout, (line) => {
    const reply = Reply.safeParse(parseJson(line.toString())).data;
    if (reply?.id === id) hear(reply);
  });
  const call: Call = async (method, params) => {
    write({ id: ++id, method, params });
    const reply = await Promise.race([new Promise<z.infer<typeof Reply>>((resolve) => (hear = resolve)), ended]);
    if (reply && !reply.error) return reply.result;
    const cause = reply?.error ? `refused: ${reply.error.message}` : `did not answer. ${said.trim()}`;
    throw new CodeTapError("agent_failed", `Codex ${cause}`.trim());
  };
  try {
    const clientInfo = { name: "codetap", version: VERSION };
    await call("initialize", { clientInfo, capabilities: { experimentalApi: true } });
    write({ method: "initialized" });
    return await use(call);
  } finally {
    child.stdin.end();
    await ended;
    clearTimeout(timer);
  }
}
