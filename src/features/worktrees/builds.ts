// Tells a build, whose files can be made again, from a command whose files may be hours of work.
import type { Span, Writes } from "../changes/authorship.ts";

const COMPILER = "cmake|ninja|gcc|clang|xcodebuild|tsc|vite|webpack|esbuild|vitest|jest|pytest";
/** These can also run any script, so the word after them counts. */
const RUNNER =
  "make|gradlew?|mvnw?|npm|npx|pnpm|yarn|bun|turbo|nx|next|cargo|go|python3?|pip3?|uv|poetry|bundle|composer|mix|dotnet|swift";
/** What may come between a runner and that word: more runners, and options, of which a few take a value. */
const FILLER = String.raw`run|exec|${RUNNER}|(-C|-w|--filter|--prefix|--workspace) +[^\s-]\S*|--?\w\S*`;
const VERB = "all|build|assemble|package|compile|test|check|typecheck|lint|install|ci|i|add|sync|venv";
const PREFIX = String.raw`(\w+=\S* +|time +|timeout +\S+ +)*(\S*/)?`;
const BUILDS = new RegExp(
  String.raw`^${PREFIX}(make( +-j\d*)?$|(${COMPILER}|(${RUNNER})( +(${FILLER})){0,6} +(${VERB}|${COMPILER})(:\S+)?)( |$))`,
);
/** Codex shows the shell around a command if that shell is in an unusual folder. */
const IN_SHELL = /^\S*\b(?:ba|z)?sh -l?c '([^']*)'$/;
const WRITES_NOTHING = /^(cd|pwd|export|echo|true|sleep|rm|mkdir|ls|cat|head|tail|wc|grep|rg|find|git)( |$)/;

export interface CallTimes {
  /** When the agent's commands built, tested or installed. */
  builds: Span[];
  /** When it ran anything else that may write files. */
  others: Span[];
}

/** A command that is not known counts among the others, which costs the user only a question. */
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
  const steps = command
    .replace(IN_SHELL, "$1")
    .split(/[;|\n]|(?<!>)&(?!>)/)
    .map((step) => step.trim());
  return steps.filter((step) => step !== "" && !WRITES_NOTHING.test(step));
}
