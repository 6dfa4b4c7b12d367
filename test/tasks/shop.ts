import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { TaskBody } from "../../src/protocol/task.ts";
import type { Chat, Rig } from "../core/support/rig.ts";
import { ServedRig } from "../core/support/served.ts";
import { GitHub } from "../support/github.ts";
import { growMonorepo } from "../support/monorepo.ts";
import type { Project } from "../unit/changes/project.ts";

export function writeFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function textAt(...path: string[]): string | undefined {
  return existsSync(join(...path)) ? readFileSync(join(...path), "utf8") : undefined;
}

/** With a `config`, the repository has that `.codetap.json`. */
export async function inRepository(config?: object, files: Record<string, string> = {}): Promise<ServedRig> {
  const all = { "README.md": "# Shop\n", ...(config && { ".codetap.json": JSON.stringify(config) }), ...files };
  return ServedRig.create({ files: all });
}

export async function inMonorepo(config?: object): Promise<ServedRig> {
  const rig = await inRepository(config);
  const { root, env } = rig.project;
  const run = (argv: string[], cwd: string): Promise<unknown> =>
    promisify(execFile)(argv[0]!, argv.slice(1), { cwd, env });
  await growMonorepo({ write: writeFile, run }, root);
  return rig;
}

/** Gives a project a bare `origin`, and the stand-in for gh. */
export function onGitHub(project: Project): GitHub {
  project.env.PATH = `${project.at("../bin")}:${project.env.PATH}`;
  return new GitHub(project, project.root, project.at("../bin"));
}

/** A task that has come to its end, with each of its commands allowed on the way. */
export async function finishedTask(rig: Rig, brief: string, body: Partial<TaskBody> = {}): Promise<Chat> {
  const chat = await rig.task(brief, body);
  await settled(rig, chat);
  return chat;
}

export async function settled(rig: Rig, chat: Chat): Promise<void> {
  for (;;) {
    await rig.until("the task to end or to ask", () => !["queued", "working", "checking"].includes(chat.task.state));
    if (chat.requests.length === 0) return;
    await chat.answer("allow");
  }
}
