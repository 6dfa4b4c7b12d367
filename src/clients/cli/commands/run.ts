import { InvalidArgumentError, Option } from "commander";
import type { Command } from "commander";
import { definedEnv, findHome } from "../../../platform/home.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { RunEnd, RunEvent } from "../../../protocol/run.ts";
import { oneLine, plainText } from "../../../protocol/text.ts";
import { runTurn } from "../../api/run.ts";
import { currentFolder } from "../folder.ts";
import { note, toJson, UsageError, wantsJson } from "../output.ts";
import { addLaunchOptions, launchOf, readWords } from "./launch.ts";
import { ID_HELP } from "./sessions.ts";

interface RunOptions {
  resume?: string;
  continue?: boolean;
  name?: string;
  force?: boolean;
  timeout?: number;
  output?: "text" | "json" | "stream-json";
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** `agentArgs` is what followed `--`. */
export function runCommand(program: Command, agentArgs: string[]): void {
  const run = program
    .command("run")
    .description("run one turn in this folder with no terminal, and print the reply")
    .usage("[options] [prompt] [-- agent arguments]")
    .argument("[prompt...]", "default: stdin; a last word - adds stdin to the others");
  addLaunchOptions(run)
    .addOption(new Option("--resume <id>", `go on with a conversation: ${ID_HELP}`).conflicts(["continue", "name"]))
    .addOption(new Option("--continue", "go on with this folder's last conversation").conflicts("name"))
    .option("--name <name>", "go on with this folder's conversation of that name, or begin it")
    .option("--force", "go on although the conversation may be open elsewhere")
    .option("--timeout <seconds>", "stop the turn after this long", seconds)
    .addOption(new Option("--output <format>", "default: text").choices(["text", "json", "stream-json"]))
    .action(async (words: string[], _options, command: Command) => {
      const options = command.optsWithGlobals<RunOptions>();
      const { resume, name, force, timeout: timeoutSeconds, output = wantsJson(command) ? "json" : "text" } = options;
      const where = {
        cwd: currentFolder(),
        env: definedEnv(process.env),
        resume,
        continue: options.continue,
        name,
        force,
      };
      const body = { ...launchOf(command), ...where, agentArgs, timeoutSeconds, prompt: await readPrompt(words) };

      const stop = new AbortController();
      // Once only: a second Ctrl+C ends us at once, and the daemon then stops the turn by itself.
      for (const signal of SIGNALS) process.once(signal, () => stop.abort(signal));
      const onProgress = output === "stream-json" ? printLine : tell;
      if (output === "stream-json") process.stdout.on("error", () => stop.abort());
      const end = await runTurn(findHome(), body, { signal: stop.signal, onProgress });

      if (output === "stream-json") printLine(end);
      else printEnd(end, output);
      const signal = SIGNALS.find((one) => one === stop.signal.reason);
      // A shell ends its own loop only if we die of the signal.
      if (signal) process.stdout.write("", () => process.kill(process.pid, signal));
      else if (end.type === "error") throw new CodeTapError(end.code, `${end.error} [${end.code}]`);
    });
}

async function readPrompt(words: string[]): Promise<string> {
  const usesStdin = words.at(-1) === "-" || (words.length === 0 && !process.stdin.isTTY);
  const own = (usesStdin ? words.slice(0, -1) : words).join(" ");
  const prompt = [own, usesStdin ? (await readWords(["-"])).replace(/^\uFEFF/, "") : ""].filter(Boolean).join("\n\n");
  if (!prompt.trim()) throw new UsageError("There is no prompt. Give it as an argument, or on stdin.");
  return prompt;
}

function printLine(event: RunEvent): void {
  process.stdout.write(`${toJson(event, 0)}\n`);
}

/** On stderr, so that stdout holds the reply alone. */
function tell(event: RunEvent): void {
  if (event.type === "start" && event.announcement) note(plainText(event.announcement));
  if (event.type === "notice") note(plainText(event.text));
}

function printEnd({ type: _, ...end }: RunEnd, output: "text" | "json"): void {
  const text = output === "json" ? toJson(end) : plainText(end.text ?? "").trimEnd();
  if (text) process.stdout.write(`${text}\n`);
  const denied = (end.deniedTools ?? []).map(({ summary }) => `\`${oneLine(summary, 80)}\``);
  if (output === "text" && denied.length > 0)
    note(`Denied for lack of approval: ${denied.join(", ")}. A wider --mode (edit, yolo) allows more.`);
}

export function seconds(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text))))
    throw new InvalidArgumentError("Give a number of seconds above 0.");
  return Number(text);
}
