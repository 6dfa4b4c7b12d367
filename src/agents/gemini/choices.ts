import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import { runProgram } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Choices } from "../../protocol/session.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Launch } from "../adapter.ts";
import { geminiHome } from "./paths.ts";

const Models = z.array(z.object({ id: z.string(), contextLimits: z.object({ inputTokens: z.number() }).optional() }));
export type Models = z.infer<typeof Models>;

/** Gemini cannot list its commands. These are the ones that are of use away from the desk; any other can be typed. */
const COMMANDS: Choices["commands"] = [
  { name: "clear", description: "Start a new conversation" },
  { name: "compress", description: "Replace the context with a summary" },
  { name: "init", description: "Write a GEMINI.md for this project" },
  { name: "model", description: "Choose the model" },
  { name: "plan", description: "Switch to plan mode" },
  { name: "rewind", description: "Go back to an earlier message" },
  { name: "stats", description: "Show this session's tokens and tool calls" },
];

/** For the releases that cannot list their models: their aliases, their default, and the limit that they assume. */
const UNLISTED: Models = ["auto", "pro", "flash", "flash-lite", "gemini-2.5-pro"].map((id) => ({
  id,
  contextLimits: { inputTokens: 1_048_576 },
}));

const listed = new Map<string, Promise<Models>>();

/** The launch keeps a copy, so that a daemon which takes it over need not start Gemini for the list. */
export async function listModels(launch: Launch): Promise<Models> {
  const path = join(launch.folder, "models.json");
  const kept = Models.safeParse(parseJson(readText(path))).data;
  if (kept) return kept;
  const models = await askModels(launch);
  // The folder is gone if the agent has ended meanwhile.
  await writeFile(path, JSON.stringify(models)).catch(() => undefined);
  return models;
}

/**
 * The list is fetched once for each version, since starting Gemini takes a second. It is asked for with a flag, which
 * an older release refuses. That release would take the words `models list` for a prompt.
 */
function askModels({ binary, version, cwd, env }: Launch): Promise<Models> {
  const key = `${binary} ${version}`;
  const models =
    listed.get(key) ??
    runProgram({ argv: [binary, "--list-models", "-o", "json"], cwd, env }).then(({ stdout, stderr }) => {
      const parsed = Models.safeParse(parseJson(/^\[$.*^\]$/ms.exec(`${stdout}\n${stderr}`)?.[0])).data;
      if (parsed) return parsed;
      if (/^Unknown arguments?: list-models/m.test(`${stdout}\n${stderr}`)) return UNLISTED;
      throw new CodeTapError("agent_failed", `Gemini CLI did not list its models. ${oneLine(stderr, 200)}`);
    });
  listed.set(key, models);
  models.catch(() => listed.delete(key));
  return models;
}

export function listCommands(launch: Launch): Choices["commands"] {
  const all = [...COMMANDS, ...usersCommands(launch)];
  return all.filter((command, index) => all.findIndex(({ name }) => name === command.name) === index);
}

/** Skills and command files. Gemini loads them some time after its composer is up. */
export function usersCommands({ cwd, env }: Launch): Choices["commands"] {
  const roots = [join(cwd, ".gemini"), join(cwd, ".agents"), geminiHome(env), join(env.HOME ?? homedir(), ".agents")];
  const own = roots.flatMap((root) => [
    ...listFolder(join(root, "skills")).map((name) => describe(name, join(root, "skills", name, "SKILL.md"))),
    ...listFolder(join(root, "commands"))
      .filter((file) => file.endsWith(".toml"))
      .map((file) => describe(file.slice(0, -5), join(root, "commands", file))),
  ]);
  return own.flat();
}

/** A skill's front matter and a command's TOML both have a `description` line. */
function describe(fallbackName: string, path: string): Choices["commands"] {
  const text = readText(path);
  const field = (name: string): string | undefined =>
    new RegExp(`^${name}\\s*[:=]\\s*["']?(.*?)["']?\\s*$`, "m").exec(text ?? "")?.[1];
  return text === undefined
    ? []
    : [{ name: field("name") ?? fallbackName, description: oneLine(field("description") ?? "", 120) }];
}
