import { messageOf } from "../../protocol/errors.ts";
import { visibleText } from "./facts.ts";
import { ghFailed } from "./gh.ts";
import type { Address, Gh } from "./gh.ts";
import type { Check } from "./table.ts";

const LONGEST_LOG = 6000;
/** A matrix can fail in a hundred jobs for one cause. */
const MOST_LOGS = 5;
/** A log can come a little after its job's end. */
const MOST_TRIES = 3;
const TIME = /^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm;

/** Gives each failed job its log, which is fetched once. */
export async function withLogs(gh: Gh, address: Address, checks: Check[], known: Check[]): Promise<Check[]> {
  const result: Check[] = [];
  let count = 0;
  for (const check of checks) {
    const { log, logTries = 0 } = known.find(({ job }) => job === check.job) ?? {};
    if (check.state !== "failed" || check.job === undefined) result.push(check);
    else if (++count > MOST_LOGS || log) result.push({ ...check, log: log ?? "" });
    else {
      const fetched = await logOf(gh, address, check.job).catch((error: unknown) =>
        logTries + 1 < MOST_TRIES ? undefined : messageOf(error),
      );
      result.push({ ...check, log: fetched, ...(fetched === undefined && { logTries: logTries + 1 }) });
    }
  }
  return result;
}

/** `gh run view --log-failed` would refuse until every other job of the run has ended. */
async function logOf(gh: Gh, { host, owner, name }: Address, job: number): Promise<string> {
  const args = ["api", `--hostname=${host}`, `repos/${owner}/${name}/actions/jobs/${job}/logs`];
  // From 2.97 on, gh prints no coloured log without this flag. Earlier ones do not know it.
  let result = await gh.try([...args, "--allow-escape-sequences"]);
  if (result.stderr.includes("unknown flag")) result = await gh.try(args);
  if (result.cut) return "The log is too long to read here.";
  if (result.code !== 0) throw ghFailed("The log cannot be read", result, host);
  // What follows the last error is the runner's cleaning up.
  const lastError = result.stdout.lastIndexOf("##[error]");
  const end = lastError < 0 ? -1 : result.stdout.indexOf("\n", lastError);
  const whole = end < 0 ? result.stdout : result.stdout.slice(0, end);
  const log = visibleText(whole.slice(-LONGEST_LOG * 10).replace(TIME, ""));
  return log.length > LONGEST_LOG ? `[…]\n${log.slice(-LONGEST_LOG).toWellFormed()}` : log || "The log is empty.";
}
