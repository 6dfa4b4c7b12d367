import { Option } from "commander";
import type { Command } from "commander";
import { readText } from "../../../platform/files.ts";
import { findHome, launchEnv } from "../../../platform/home.ts";
import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import type { JsonSchema, RunEnd, RunEvent } from "../../../protocol/run.ts";
import { oneLine, plainText } from "../../../protocol/text.ts";
import { runTurn } from "../../api/run.ts";
import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { readWords } from "../input.ts";
import { addLaunchOptions, launchOf } from "../launch-options.ts";
import { ID_HELP, idOrTitled } from "../names.ts";
import { seconds } from "../option-values.ts";
import { note, toJson, UsageError, wantsJson } from "../output.ts";
import { addJsonOption, bareProgram, parse } from "../parse.ts";

interface RunOptions {
  resume?: string;
  continue?: boolean;
  name?: string;
  force?: boolean;
  timeout?: number;
  schema?: string;
  output?: "text" | "json" | "stream-json";
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** For a command line that begins with `run`, which needs no other command. */
export function runAlone(args: string[]): Promise<void> {
  return parse(args, (agentArgs) => {
    const program = bareProgram();
    runCommand(program, agentArgs);
    addJsonOption(program);
    return program;
  });
}

/** `agentArgs` is what followed `--`. */
export function runCommand(program: Command, agentArgs: string[]): void {
  const run = program
    .command("run")
    .description("run one turn in this folder with no terminal, and print the reply")
    .usage("[options] [prompt] [-- agent arguments]")
    .argument(
      "[prompt...]",
      "the prompt; piped input joins it, and - as the last word waits for that input with no time limit",
    );
  addLaunchOptions(run)
    .addOption(new Option("--resume <id>", `go on with a conversation: ${ID_HELP}`).conflicts(["continue", "name"]))
    .addOption(new Option("--continue", "go on with this folder's last conversation").conflicts("name"))
    .option("--name <name>", "go on with this folder's conversation of that name, or begin it")
    .option("--force", "go on even if the conversation may be open elsewhere")
    .option("--timeout <seconds>", "stop the turn after this long", seconds)
    .option("--schema <file>", "a JSON Schema: print JSON that matches it, or exit with status 3")
    .addOption(new Option("--output <format>", "default: text").choices(["text", "json", "stream-json"]))
    .addHelpText(
      "after",
      `
The prompt is never a slash command. The conversation keeps its model, effort,
mode and trust for later runs; agent arguments count for this turn only.`,
    )
    .action(async (words: string[], _options, command: Command) => {
      const options = command.optsWithGlobals<RunOptions>();
      const { resume, name, force, timeout: timeoutSeconds, output = wantsJson(command) ? "json" : "text" } = options;
      const where = {
        cwd: currentFolder(),
        env: launchEnv(),
        resume: resume && (await idOrTitled(await connect(), resume, "acts")),
        continue: options.continue,
        name,
        force,
      };
      const schema = options.schema === undefined ? undefined : readSchema(options.schema);
      const stop = new AbortController();
      // A reply to half of the prompt would be worse than none.
      const prompt = await readPrompt(words, () => stop.abort());
      const body = { ...launchOf(command), ...where, agentArgs, timeoutSeconds, prompt, schema };

      // Once only: a second Ctrl+C ends us at once, and the daemon then stops the turn by itself.
      for (const signal of SIGNALS) process.once(signal, () => stop.abort(signal));
      const onProgress = output === "stream-json" ? printLine : tell;
      if (output === "stream-json") process.stdout.on("error", () => stop.abort());
      const end = await runTurn(findHome(), body, { signal: stop.signal, onProgress });

      if (output === "stream-json") printLine(end);
      else printEnd(end, output, schema !== undefined);
      const signal = SIGNALS.find((one) => one === stop.signal.reason);
      // A shell ends its own loop only if we die of the signal.
      if (signal) process.stdout.write("", () => process.kill(process.pid, signal));
      else if (end.type === "error") throw new CodeTapError(end.code, `${end.error} [${end.code}]`);
    });
}

async function readPrompt(words: string[], onLate: () => void): Promise<string> {
  // With no words, stdin is all that there is to wait for.
  const prompt = await readWords(words.length === 0 && !process.stdin.isTTY ? ["-"] : words, onLate);
  if (!prompt.trim()) throw new UsageError("There is no prompt. Give it as an argument, or on stdin.");
  return prompt;
}

/** The daemon says whether it is a valid schema. */
function readSchema(path: string): JsonSchema {
  let schema: unknown;
  try {
    const text = readText(path);
    if (text === undefined) throw new Error("there is no such file");
    schema = JSON.parse(text);
  } catch (error) {
    const cause = error instanceof SyntaxError ? `it is not JSON: ${error.message}` : messageOf(error);
    throw new UsageError(`The schema ${path} cannot be read (${cause}). Give --schema a file with a JSON Schema.`);
  }
  if (typeof schema === "object" && schema !== null && !Array.isArray(schema)) return { ...schema };
  throw new UsageError(`The schema ${path} is not a JSON object. Write one such as {"type": "object"}.`);
}

function printLine(event: RunEvent): void {
  process.stdout.write(`${toJson(event, 0)}\n`);
}

/** On stderr, so that stdout holds the reply alone. */
function tell(event: RunEvent): void {
  if (event.type === "start" && event.announcement) note(plainText(event.announcement));
  if (event.type === "notice") note(plainText(event.text));
}

function printEnd({ type: _, ...end }: RunEnd, output: "text" | "json", hasSchema: boolean): void {
  const reply = plainText(end.text ?? "").trimEnd();
  if (output === "json") process.stdout.write(`${toJson(end)}\n`);
  else if ("data" in end) process.stdout.write(`${toJson(end.data)}\n`);
  // With a schema, stdout has valid data or nothing.
  else if (reply) (hasSchema ? process.stderr : process.stdout).write(`${reply}\n`);
  const denied = (end.deniedTools ?? []).map(({ summary }) => `\`${oneLine(summary, 80)}\``);
  if (output === "text" && denied.length > 0)
    note(`Denied for lack of approval: ${denied.join(", ")}. A wider --mode (edit, yolo) allows more.`);
}
