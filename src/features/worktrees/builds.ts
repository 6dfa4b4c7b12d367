// Tells a build, whose files can be made again, from a command whose files may be hours of work.
import type { Span, Writes } from "../changes/authorship.ts";

const COMPILER = "make|cmake|ninja|gcc|clang|xcodebuild|gradlew?|mvnw?|tsc|vite|webpack|esbuild|vitest|jest|pytest";
/** These can also run any script, so the word after them counts. */
const MANAGER = "npm|npx|pnpm|yarn|bun|turbo|nx|cargo|go|python3?|pip3?|uv|poetry|bundle|composer|mix|dotnet|swift";
const VERB = "build|compile|test|check|typecheck|lint|install|ci|i|add|sync|venv";
const BUILDS = new RegExp(
  String.raw`^(\w+=\S* +)*(\S*/)?(${COMPILER}|(${MANAGER})( +\S+){0,4} +(${VERB}|${COMPILER})(:\S+)?)( |$)`,
);
const WRITES_NOTHING = /^(cd|pwd|export|echo|true|sleep|ls|cat|head|tail|wc|grep|rg|find|git)( |$)/;

export interface CallTimes {
  /** When the agent's commands built, tested or installed. */
  builds: Span[];
  /** When it ran anything else that may write files. */
  others: Span[];
}

/** A command that is not known counts among the others, so a wrong guess costs a question and never a file. */
export function callTimes(writes: Writes[]): CallTimes {
  const times: CallTimes = { builds: [], others: [] };
  for (const { command, span } of writes.flatMap(({ opaque }) => opaque)) {
    const steps = command === undefined ? undefined : writingSteps(command);
    if (!steps?.every((step) => BUILDS.test(step))) times.others.push(span);
    else if (steps.length > 0) times.builds.push(span);
  }
  return times;
}

function writingSteps(command: string): string[] {
  const steps = command.split(/&&|[;|\n]/).map((step) => step.trim());
  return steps.filter((step) => step !== "" && !WRITES_NOTHING.test(step));
}
