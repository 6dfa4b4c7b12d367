// How a message goes to the server: as a prompt, or as a command.
import fs from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { isInside } from "../../platform/folders.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Choices } from "../../protocol/session.ts";
import type { OutgoingMessage } from "../adapter.ts";
import { splitUploads } from "../shared/uploads.ts";
import { newId } from "./database.ts";
import { type Choice, type ModelId, splitModel } from "./exchange.ts";
import { readCommands } from "./offers.ts";
import { sendPrompt } from "./sending.ts";
import type { Server } from "./server.ts";
import { createSession, forkSession, type Session } from "./sessions.ts";

const MENTION = /(?<=^|[\s(])@(?:"([^"\n]+)"|([\w./-]*[\w/]))/g;

export interface Scope {
  server: Server;
  /** The launch's folder. */
  folder: string;
  sessionId: string;
  /** The id that the message's prompt gets. */
  messageID: string;
  choice: Choice;
  /** Starts a call that answers only when its work is over, and does not wait for it. */
  begin(call: Promise<unknown>): void;
  switchTo(session: Promise<Session>): Promise<void>;
  quit(): void;
}

type Step = () => Promise<unknown> | void;

/** The UI has these commands to itself. The server knows only the user's, the project's and the skills. */
const OWN: { names: string[]; description: string; run(scope: Scope): ReturnType<Step> }[] = [
  {
    names: ["compact", "summarize"],
    description: "Replace the context with a summary",
    run: (scope) => scope.begin(scope.server.work(`/session/${scope.sessionId}/summarize`, modelOf(scope.choice))),
  },
  {
    names: ["new", "clear"],
    description: "Begin a new conversation",
    run: (scope) => scope.switchTo(createSession(scope.server)),
  },
  {
    names: ["fork"],
    description: "Go on in a copy of this conversation",
    run: (scope) => scope.switchTo(forkSession(scope.server, scope.sessionId)),
  },
  { names: ["exit", "quit", "q"], description: "End the session", run: (scope) => scope.quit() },
];

export async function listCommands(server: Server): Promise<Choices["commands"]> {
  return [
    ...OWN.map(({ names: [name = ""], description }) => ({ name, description })),
    ...(await readCommands(server)),
  ];
}

/** Prepares a message, and returns the step that sends it. That step cannot be taken back. */
export async function prepareMessage(scope: Scope, message: OutgoingMessage): Promise<Step> {
  const { server, sessionId, messageID, choice } = scope;
  const { agent, variant } = choice;
  if (message.as === "text") {
    const parts = partsOf(message, server.directory).map((part) => ({ ...part, id: newId("prt") }));
    const body = { messageID, agent, variant, model: modelOf(choice), parts };
    return () => sendPrompt(server, scope.folder, { sessionId, body });
  }
  const [, command = "", rest = ""] = /^\s*\/(\S+)\s*([^]*)$/.exec(message.text) ?? [];
  if ((await readCommands(server)).some(({ name }) => name === command)) {
    const body = { messageID, agent, variant, model: choice.model, command, arguments: rest };
    return () => scope.begin(server.work(`/session/${sessionId}/command`, body));
  }
  const own = OWN.find(({ names }) => names.includes(command));
  if (own) return () => own.run(scope);
  throw new CodeTapError(
    "unsupported",
    `OpenCode has no command /${command} that works from here. Type it in its terminal, or send it as text.`,
  );
}

function modelOf({ model }: Choice): ModelId | undefined {
  return model ? splitModel(model) : undefined;
}

/** Many of OpenCode's models take no PDF, so they are given its text. */
function partsOf(message: OutgoingMessage, cwd: string): object[] {
  const { text, pictures } = splitUploads(message, "text");
  const file = (path: string, mime: string): object => ({
    type: "file",
    mime,
    filename: basename(path),
    url: pathToFileURL(path).href,
  });
  const typeOf = (path: string): string => message.uploads?.find((one) => one.path === path)?.mediaType ?? "";
  return [
    ...(text.trim() ? [{ type: "text", text }] : []),
    ...pictures.map((path) => file(path, typeOf(path))),
    ...(message.fromUser ? mentionedFiles(message.text, cwd) : []).map((path) => file(path, "text/plain")),
  ];
}

/** Only the UI completes an `@file`. The server reads such a file without asking, so it must lie in the project. */
function mentionedFiles(text: string, cwd: string): string[] {
  const paths = Array.from(text.matchAll(MENTION), ([, quoted, bare]) => resolve(cwd, quoted ?? bare ?? ""));
  return [...new Set(paths)].filter((path) => fs.existsSync(path) && isInside(cwd, fs.realpathSync(path)));
}
