import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import { isSourceFolder } from "./languages.ts";

/** Each purpose, and the names that a script or a target for it goes by. */
const PURPOSES = {
  Test: ["test", "tests"],
  Lint: ["lint"],
  Types: ["typecheck", "type-check", "check-types", "types"],
  Format: ["format", "fmt"],
  Check: ["check"],
  Build: ["build"],
};
type Commands = Record<string, string | false | undefined>;

export interface ProjectCommand {
  purpose: string;
  command: string;
}

interface Folder {
  /** The first of its entries that matches. */
  find(pattern: RegExp): string | undefined;
  has(name: string): boolean;
  /** The text of all the entries that match. */
  read(pattern: RegExp): string;
}

const Manifest = z.object({
  scripts: z.record(z.string(), z.unknown()).catch({}),
  packageManager: z.string().catch(""),
});
const LOCKS = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };
const MOST_PARTS = 6;

/** What the project itself has named. It comes before what is usual for its language. */
const TASK_RUNNERS: ((folder: Folder) => Commands)[] = [
  (folder) => targets(folder.read(/^(GNUm|M|m)akefile$/), "make"),
  (folder) => targets(folder.read(/^\.?justfile$/i), "just"),
];

const TOOLCHAINS: ((folder: Folder) => Commands | false | undefined | "")[] = [
  node,
  python,
  (folder) =>
    folder.has("Cargo.toml") && { Test: "cargo test", Lint: "cargo clippy", Format: "cargo fmt", Build: "cargo build" },
  (folder) =>
    folder.has("go.mod") && {
      Test: "go test ./...",
      Lint: folder.find(/^\.golangci\./) ? "golangci-lint run" : "go vet ./...",
      Format: "gofmt -w .",
      Build: "go build ./...",
    },
  (folder) => {
    const gems = folder.read(/^Gemfile$/);
    const rake = folder.has("Rakefile") && "bundle exec rake test";
    return (
      gems && {
        Test: gems.includes("rspec") ? "bundle exec rspec" : rake,
        Lint: gems.includes("rubocop") && "bundle exec rubocop",
      }
    );
  },
  (folder) => scripts(Manifest.safeParse(parseJson(folder.read(/^composer\.json$/))).data?.scripts, "composer run"),
  (folder) => folder.has("pom.xml") && { Test: `${folder.has("mvnw") ? "./mvnw" : "mvn"} test` },
  (folder) => {
    const gradle = folder.has("gradlew") ? "./gradlew" : "gradle";
    return folder.find(/^build\.gradle(\.kts)?$/) && { Test: `${gradle} test`, Check: `${gradle} check` };
  },
  (folder) => folder.find(/^deno\.jsonc?$/) && { Test: "deno test", Lint: "deno lint", Format: "deno fmt" },
  (folder) => folder.find(/\.(slnx?|[cf]sproj)$/) && { Test: "dotnet test", Build: "dotnet build" },
  (folder) => folder.has("mix.exs") && { Test: "mix test", Format: "mix format" },
  (folder) => folder.has("Package.swift") && { Test: "swift test", Build: "swift build" },
  (folder) => {
    const pubspec = folder.read(/^pubspec\.yaml$/);
    const tool = /sdk:\s*flutter/.test(pubspec) ? "flutter" : "dart";
    return pubspec && { Test: `${tool} test`, Lint: `${tool} analyze` };
  },
];

/** Reads the commands from the project's files, and runs none. If the top has none, the folders just below are read. */
export function commandsOf(root: string): ProjectCommand[] {
  const own = commandsIn(root);
  if (own.length > 0) return own;
  return fs
    .readdirSync(root, { withFileTypes: true })
    .filter((entry) => isSourceFolder(entry) && /^\w[\w.-]*$/.test(entry.name))
    .map(({ name }) =>
      commandsIn(join(root, name)).map(({ purpose, command }) => ({ purpose, command: `cd ${name} && ${command}` })),
    )
    .filter((some) => some.length > 0)
    .slice(0, MOST_PARTS)
    .flat();
}

function commandsIn(path: string): ProjectCommand[] {
  const folder = openFolder(path);
  const named = TASK_RUNNERS.map((read) => read(folder));
  const usual = TOOLCHAINS.map((read): Commands => read(folder) || {});
  return Object.keys(PURPOSES).flatMap((purpose) => {
    const of = (sets: Commands[]): string[] => sets.flatMap((set) => set[purpose] || []);
    return (of(named).length > 0 ? of(named) : of(usual)).map((command) => ({ purpose, command }));
  });
}

function openFolder(path: string): Folder {
  const names = listFolder(path);
  const read = (name: string): string => {
    try {
      return (fs.statSync(join(path, name)).isFile() && readText(join(path, name))) || "";
    } catch {
      return "";
    }
  };
  return {
    find: (pattern) => names.find((name) => pattern.test(name)),
    has: (name) => names.includes(name),
    read: (pattern) =>
      names
        .filter((name) => pattern.test(name))
        .map(read)
        .join("\n"),
  };
}

function byName(exists: (name: string) => boolean, runner: string): Commands {
  return Object.fromEntries(
    Object.entries(PURPOSES).map(([purpose, names]) => {
      const name = names.find(exists);
      return [purpose, name && `${runner} ${name}`];
    }),
  );
}

function targets(text: string, runner: string): Commands {
  return byName((name) => new RegExp(`^${name}(?:[ \\t][^:=\\n]*)?:(?!:?=)`, "m").test(text), runner);
}

function scripts(all: Record<string, unknown> | undefined, runner: string): Commands {
  // `npm init` writes a test script that only fails.
  return byName((name) => Boolean(all?.[name]) && !JSON.stringify(all?.[name]).includes("no test specified"), runner);
}

function node(folder: Folder): Commands {
  const manifest = Manifest.safeParse(parseJson(folder.read(/^package\.json$/))).data;
  const declared = /^(npm|pnpm|yarn|bun)@/.exec(manifest?.packageManager ?? "")?.[1];
  const manager = declared ?? Object.entries(LOCKS).find(([lock]) => folder.has(lock))?.[1] ?? "npm";
  const commands = scripts(manifest?.scripts, `${manager} run`);
  // `bun test` is Bun's own runner, not the script.
  return manifest?.scripts.test && commands.Test && manager !== "bun"
    ? { ...commands, Test: `${manager} test` }
    : commands;
}

function python(folder: Folder): Commands {
  const settings = folder.read(/^(pyproject\.toml|setup\.cfg|tox\.ini|Pipfile|requirements.*\.txt)$/);
  const uses = (tool: string): boolean =>
    new RegExp(`\\b${tool}\\b`).test(settings) ||
    folder.find(new RegExp(`^\\.?${tool}(\\.(ini|toml))?$`)) !== undefined;
  const runners = { "uv.lock": "uv run ", "poetry.lock": "poetry run ", "Pipfile.lock": "pipenv run " };
  const prefix = Object.entries(runners).find(([lock]) => folder.has(lock))?.[1] ?? "";
  const first = (choices: Record<string, string>): string | undefined => {
    const command = Object.entries(choices).find(([tool]) => uses(tool))?.[1];
    return command && prefix + command;
  };
  return {
    Test: first({ pytest: "pytest" }) ?? (folder.has("manage.py") && `${prefix}python manage.py test`),
    Lint: first({ ruff: "ruff check .", flake8: "flake8" }),
    Types: first({ mypy: "mypy .", pyright: "pyright" }),
    Format: first({ black: "black .", ruff: "ruff format ." }),
  };
}
