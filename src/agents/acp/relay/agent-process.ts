import { spawn } from "node:child_process";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import { onLines } from "../../../platform/stream-lines.ts";
import { jsonLine } from "../../conversation/lines.ts";
import { type AgentExit, NODE_OPTIONS_VARIABLE, toLine } from "./wire.ts";

const MOST_LINE_BYTES = 64 * 1024 * 1024;
const LAST_WORDS = 1000;
/** How long output may trail the exit: a grandchild can hold the pipes open for ever. */
const DRAIN_MS = 200;

export interface AgentProcess {
  /** It ends when the agent does. */
  stream: Stream;
  exited: Promise<AgentExit>;
  closeInput(): void;
}

/** What is no message goes to `noise`. The SDK's own reader would answer each such line with an error. */
export function startAgent([file = "", ...args]: string[], noise: (text: string) => void): AgentProcess {
  const { [NODE_OPTIONS_VARIABLE]: nodeOptions, ...env } = process.env;
  const child = spawn(file, args, { env: { ...env, NODE_OPTIONS: nodeOptions } });
  let lastWords = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (lastWords = (lastWords + text).slice(-LAST_WORDS)));
  child.stdin.on("error", () => undefined);
  const exited = new Promise<AgentExit>((resolve) => {
    const finish = (code: number | null, signal: string | null): void => resolve({ code, signal, lastWords });
    child.on("error", ({ message }) => resolve({ code: null, signal: null, lastWords: message }));
    child.on("close", finish).on("exit", (code, signal) => setTimeout(finish, DRAIN_MS, code, signal));
  });
  const readable = new ReadableStream<AnyMessage>({
    async start(controller) {
      const take = (bytes: Buffer): void => {
        const line = jsonLine(bytes, 0);
        const isMessage = line?.record.jsonrpc === "2.0";
        if (line && (line.damaged || !isMessage)) noise(bytes.toString("utf8", 0, LAST_WORDS));
        // The SDK checks the rest of it.
        if (isMessage) controller.enqueue(line.record as AnyMessage);
      };
      onLines(child.stdout, take, MOST_LINE_BYTES);
      await exited;
      child.stdout.removeAllListeners().destroy();
      controller.close();
    },
  });
  const writable = new WritableStream<AnyMessage>({ write: (message) => void child.stdin.write(toLine(message)) });
  return { stream: { readable, writable }, exited, closeInput: () => child.stdin.end() };
}
