// What programs and stored data can depend on, read from the product as it is now.
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import { createProgram } from "../../src/clients/cli/program.ts";
import { Database } from "../../src/platform/sqlite/database.ts";
import { libraryOf } from "../support/library.ts";
import { REPOSITORY } from "../support/programs.ts";
import { call, ownerToken } from "../support/wire.ts";
import type { World } from "../support/world.ts";
import type { OpenApi } from "./openapi.ts";

/** A folder for each release. */
export const RELEASES = join(REPOSITORY, "test", "compat", "releases");

export function releases(): string[] {
  return readdirSync(RELEASES);
}

export async function openApiOf(world: World): Promise<OpenApi> {
  return (await call(world, "GET /api/openapi.json", { token: ownerToken(world) })).json as OpenApi;
}

/** A line for each command with the arguments that it needs, and for each flag and each of its values. */
export function commandLines(command: Command = createProgram([]), above = ""): string[] {
  const name = `${above} ${command.name()}`.trim();
  const needed = command.registeredArguments.filter(({ required }) => required).length;
  const flags = command.options.flatMap(({ short, long, required, optional, argChoices = [] }) =>
    [short, long]
      .filter(Boolean)
      .flatMap((flag) => [
        `${flag}${required || optional ? " VALUE" : ""}`,
        ...argChoices.map((it) => `${flag} ${it}`),
      ]),
  );
  return [
    name + " ARGUMENT".repeat(needed),
    ...flags.map((flag) => `${name} ${flag}`),
    ...command.commands.flatMap((sub) => commandLines(sub, name)),
  ];
}

/** A line for each export and type of the built package, and for each method of a connection. */
export async function libraryLines(world: World): Promise<string[]> {
  const { exports } = JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8")) as {
    exports: Record<string, { types: string; default: string } | string>;
  };
  const lines = methodsOf((await libraryOf(world)).codetap, "connect()");
  for (const [path, files] of Object.entries(exports)) {
    if (typeof files === "string") continue;
    const values = Object.keys((await import(pathToFileURL(join(REPOSITORY, files.default)).href)) as object);
    const declared = readFileSync(join(REPOSITORY, files.types), "utf8");
    const listed = [...declared.matchAll(/^export (?:type )?\{([^}]*)\}/gm)].flatMap(([, list = ""]) =>
      list.split(","),
    );
    const types = listed.flatMap((name) => /\w+(?=\s*$)/.exec(name) ?? []);
    const entry = join("codetap", path);
    lines.push(
      ...values.filter((name) => types.includes(name)).map((name) => `${entry} value ${name}`),
      ...types.map((name) => `${entry} type ${name}`),
    );
  }
  return lines;
}

function methodsOf(value: object, path: string): string[] {
  const inherited = Object.getOwnPropertyNames(Object.getPrototypeOf(value)).filter((name) => !(name in {}));
  return [...Object.keys(value), ...inherited].flatMap((name) => {
    const member: unknown = Reflect.get(value, name);
    return member && typeof member === "object" ? methodsOf(member, `${path}.${name}`) : `${path}.${name}`;
  });
}

/** Every row, by table. */
export function rowsOf(db: Database): Record<string, object[]> {
  const tables = db.all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'");
  return Object.fromEntries(tables.map(({ name }) => [name, db.all<object>(`SELECT * FROM ${name} ORDER BY rowid`)]));
}

/** With each row's `details` parsed, since a migration may add to those. */
export function factsOf(db: Database): Record<string, object[]> {
  const parse = (row: object): object =>
    "details" in row ? { ...row, details: JSON.parse(String(row.details)) as unknown } : row;
  return Object.fromEntries(Object.entries(rowsOf(db)).map(([table, rows]) => [table, rows.map(parse)]));
}

/** Starts a world's daemon on a copy of a stored database, and gives what it then shows of it. */
export async function shownOf(world: World, database: string): Promise<object> {
  world.sandbox.makeFolder(dirname(world.paths.database));
  copyFileSync(database, world.paths.database);
  const db = new Database(world.paths.database);
  // These name addresses, which the daemon would call.
  for (const table of ["machines", "push_subscribers"]) db.run(`DELETE FROM ${table}`);
  db.close();
  await world.startDaemon();
  const { api } = world;
  await api.history("listed");
  const { sessions } = await api.sessions();
  const pinned = sessions.find((session) => session.pinned)?.sessionId ?? "";
  return {
    sessions,
    queued: await api.message(pinned, "queued"),
    turns: (await api.turns(pinned)).turns,
    restores: await api.restores.list(pinned),
    trim: await api.trim.job(pinned),
    reviews: await api.reviews.of(pinned),
    tasks: await Promise.all((await api.tasks.list()).map(({ taskId }) => api.tasks.get(taskId))),
    devices: await api.devices(),
    prompts: await api.prompts.list(),
  };
}
