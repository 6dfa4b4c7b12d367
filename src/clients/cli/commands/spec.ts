import { InvalidArgumentError, Option } from "commander";
import type { Command } from "commander";
import { readAttachedFile } from "../../../platform/attached-file.ts";
import { definedEnv, launchEnv } from "../../../platform/home.ts";
import type { Criterion } from "../../../protocol/check.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { Spec, SpecStatus } from "../../../protocol/spec.ts";
import { plainText } from "../../../protocol/text.ts";
import type { NewFile } from "../../../protocol/upload.ts";
import type { Api } from "../../api/api.ts";
import { confirm } from "../confirm.ts";
import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { readWords } from "../input.ts";
import { collect, seconds } from "../option-values.ts";
import { note, report, UsageError, wantsJson } from "../output.ts";
import { renderApproval, renderCheck, renderDeletion, renderSaved, renderSpec, renderSpecs } from "../render/specs.ts";

interface EditOptions {
  title?: string;
  description?: string;
  attach?: string[];
  detach?: string[];
  status?: SpecStatus;
  describe?: boolean;
  adapter?: string;
  model?: string;
  trust?: boolean;
}

const ID_HELP = "a spec's number, or its folder's name";
const STATUSES: SpecStatus[] = ["draft", "approved", "in progress", "done"];

export function specCommands(program: Command): void {
  const spec = program
    .command("spec")
    .description("write specs with acceptance criteria, approve them, and check them");

  const create = spec
    .command("new")
    .description("write a draft in specs/NNN-slug/spec.md")
    .argument("[sentence...]", "what is wanted; piped input joins it");
  const newCriteria = addEditOptions(create);
  create.action(async (words: string[], options: EditOptions, command: Command) => {
    const content = { title: options.title, description: await readWords(words), criteria: newCriteria };
    const attachments = await readFiles(options.attach);
    const api = await connect();
    const made = await api.specs.create({ cwd: currentFolder(), ...content, attachments });
    await finishEdit(api, command, made, options);
  });

  spec
    .command("list")
    .description("list the specs of this project")
    .action(async (_options, command: Command) => {
      const specs = await (await connect()).specs.list(currentFolder());
      await report(command, specs, () => renderSpecs(specs));
    });

  spec
    .command("show")
    .description("print a spec, with its last results")
    .argument("<id>", ID_HELP)
    .action(async (id: string, _options, command: Command) => {
      const found = await (await connect()).specs.get(currentFolder(), id);
      await report(command, found, () => renderSpec(found));
      refuseBroken(found);
    });

  const update = spec
    .command("update")
    .description("change a spec, add to it, or set its status")
    .argument("<id>", ID_HELP)
    .option("--description <text>", "replace what is wanted; - reads it from stdin");
  const moreCriteria = addEditOptions(update);
  update
    .option("--detach <name>", "remove an attachment; can be repeated", collect)
    .option("--status <status>", "draft (withdraws the approval), approved, in-progress or done", statusOf)
    .action(async (id: string, options: EditOptions, command: Command) => {
      const { title, detach, status } = options;
      if (Object.keys(options).every((name) => name === "json"))
        throw new UsageError("There is nothing to change. Give an option, or edit the spec's file.");
      const description = options.description === "-" ? await readWords(["-"]) : options.description;
      const [cwd, attachments, api] = [currentFolder(), await readFiles(options.attach), await connect()];
      const before = await api.specs.get(cwd, id);
      const criteria = moreCriteria.length > 0 ? [...before.criteria, ...moreCriteria] : undefined;
      const change = { title, description, criteria, attachments, detach, status };
      await finishEdit(api, command, await api.specs.update(before.id, { cwd, hash: before.hash, ...change }), options);
    });

  spec
    .command("approve")
    .description("read a spec's commands, and allow them to run")
    .argument("<id>", ID_HELP)
    .option("-y, --yes", "do not ask")
    .addOption(
      new Option(
        "--hash <hash>",
        "approve without asking, but only if the spec still has this hash from `spec show --json`",
      ),
    )
    .action(approve);

  spec
    .command("check")
    .description("run the approved commands; the exit status is 1 if any fails")
    .argument("<id>", ID_HELP)
    .option("--timeout <seconds>", "the time limit of each command; default: 600", seconds)
    .action(async (id: string, { timeout }: { timeout?: number }, command: Command) => {
      const body = { cwd: currentFolder(), env: definedEnv(process.env), timeoutSeconds: timeout, wait: true };
      const checked = await (await connect()).specs.check(id, body);
      await report(command, checked, () => renderCheck(checked));
      if (checked.check?.state !== "passed") process.exitCode = 1;
    });

  spec
    .command("delete")
    .description("delete a spec's folder, with its approval and results")
    .argument("<id>", ID_HELP)
    .option("-y, --yes", "do not ask")
    .action(deleteSpec);
}

/** Gives the list that the options fill, since a `--check` belongs to the `--criterion` before it. */
function addEditOptions(command: Command): Criterion[] {
  const criteria: Criterion[] = [];
  command
    .option("--title <title>", "default: the first sentence")
    .option("--criterion <text>", "add something that must hold; can be repeated", (text) => criteria.push({ text }))
    .option("--check <command>", "the command that proves the criterion before it", (text) => {
      const last = criteria.at(-1);
      return last && !last.command ? (last.command = text) : criteria.push({ text: "", command: text });
    })
    .option("--attach <file>", "a picture, an SVG, a PDF, or JSON with design tokens; can be repeated", collect)
    .option("--describe", "have an agent describe the pictures and draft criteria")
    .addOption(new Option("--adapter <id>", "the agent that describes").implies({ describe: true }))
    .addOption(new Option("--model <model>", "the model that describes").implies({ describe: true }))
    .option("--trust", "with --describe: trust this folder");
  return criteria;
}

async function finishEdit(
  api: Api,
  command: Command,
  saved: Spec,
  { describe, adapter, model, trust }: EditOptions,
): Promise<void> {
  if (!describe) return report(command, saved, () => renderSaved(saved));
  if (!wantsJson(command)) note(`Saved ${saved.id}. An agent is looking at it…`);
  const body = { cwd: saved.root, adapter, model, trust, env: launchEnv(), wait: true };
  const described = await api.specs.describe(saved.id, body).catch((error: unknown) => {
    if (!(error instanceof CodeTapError)) throw error;
    const needsTrust = error.code === "untrusted_folder";
    const flags = [adapter && `--adapter ${adapter}`, model && `--model ${model}`, (trust || needsTrust) && "--trust"];
    const retry = ["codetap spec update", saved.id, "--describe", ...flags.filter(Boolean)].join(" ");
    const again = `${saved.id} is saved, but not described. To ${needsTrust ? "trust the folder and " : ""}try again: ${retry}`;
    throw new CodeTapError(error.code, `${error.message}\n${again}`);
  });
  return report(command, described, () => renderSaved(described));
}

async function approve(id: string, options: { yes?: boolean; hash?: string }, command: Command): Promise<void> {
  const [cwd, api] = [currentFolder(), await connect()];
  const seen = await api.specs.get(cwd, id);
  refuseBroken(seen);
  const asks = !options.yes && options.hash === undefined && !process.env.CODETAP_LAUNCH;
  if (asks || !wantsJson(command)) note(renderApproval(seen));
  if (asks && !process.stdin.isTTY)
    throw new UsageError("There is no terminal to ask in. If you have read the commands, add --yes.");
  if (asks && !(await confirm("Approve? [y/N] "))) throw new CodeTapError("cancelled", "Nothing was approved.");
  const approved = await api.specs.approve(seen.id, { cwd, hash: options.hash ?? seen.hash });
  const next = approved.counts.commands > 0 ? ` To run its commands: codetap spec check ${approved.id}` : "";
  await report(command, approved, () => plainText(`Approved ${approved.id}.${next}`));
}

async function deleteSpec(id: string, { yes }: { yes?: boolean }, command: Command): Promise<void> {
  const cwd = currentFolder();
  const api = await connect();
  const seen = await api.specs.files(cwd, id);
  if (!yes || !wantsJson(command)) note(renderDeletion(seen));
  if (!yes && !process.stdin.isTTY)
    throw new UsageError("There is no terminal to ask in. To delete these files, add --yes.");
  if (!yes && !(await confirm("Delete? [y/N] "))) throw new CodeTapError("cancelled", "Nothing was deleted.");
  const deleted = await api.specs.delete(cwd, seen.id, seen.hash);
  await report(command, deleted, () => plainText(`Deleted ${deleted.id}.`));
}

function refuseBroken({ path, problems }: Spec): void {
  if (problems.length > 0)
    throw new CodeTapError("conflict", problems.map(({ line, message }) => `${path}:${line}: ${message}`).join("\n"));
}

/** Read here, with the rights of whoever runs the command. */
async function readFiles(paths: string[] = []): Promise<NewFile[]> {
  const files = await Promise.all(paths.map((path) => readAttachedFile(path, currentFolder())));
  return files.map(({ name, bytes }) => ({ name, base64: bytes.toString("base64") }));
}

function statusOf(text: string): SpecStatus {
  const status = STATUSES.find((one) => one === text.toLowerCase().replace(/[-_]/, " "));
  if (!status) throw new InvalidArgumentError("Give draft, approved, in-progress or done.");
  return status;
}
