import { errnoOf } from "../../platform/files.ts";
import { messageOf } from "../../protocol/errors.ts";
import { plainText } from "../../protocol/text.ts";
import { exitStatusOf } from "./output.ts";

// A reader such as `head` may leave early.
process.stdout.on("error", (error) => {
  if (errnoOf(error) !== "EPIPE" && errnoOf(error) !== "EIO") throw error;
});

main(process.argv.slice(2)).catch((error: unknown) => {
  const status = exitStatusOf(error);
  process.stdout.write("", () =>
    process.stderr.write(`codetap: ${plainText(messageOf(error))}\n`, () => process.exit(status)),
  );
});

/** Status bars list the live sessions all day, and scripts call `run` in loops. Neither waits for the other commands to load. */
async function main(args: string[]): Promise<void> {
  if (args[0] === "--popup") return (await import("./picker/popup.ts")).popup(args.slice(1));
  if (args[0] === "run") return (await import("./commands/run.ts")).runAlone(args);
  const [only, ...others] = args.filter((arg) => arg !== "--json");
  if (others.length === 0 && (only === "-a" || only === "-A"))
    return (await import("./commands/live.ts")).listLive(only === "-A", { json: args.length > 1 });
  const { runCli } = await import("./program.ts");
  return runCli(args);
}
