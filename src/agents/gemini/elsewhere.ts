import { listProcesses, workingFolderOf } from "../../platform/processes.ts";

/** Gemini runs as `node [FLAGS] …/gemini ARGS`. */
const GEMINI_PROCESS = /^(\S*node\S*( --\S+)* )?\S*\bgemini(\.js)?( |$)/;
/** These commands open no conversation. */
const CHORE = / (--list-models|extensions list)/;

/** Gemini keeps no record of what is open, so any other Gemini in the folder counts. */
export async function openElsewhere(
  _id: string,
  { cwd }: { cwd: string },
  ourPids: number[],
): Promise<string | undefined> {
  for (const { pid, group, command } of await listProcesses()) {
    const isOther = GEMINI_PROCESS.test(command) && !CHORE.test(command) && !ourPids.includes(group);
    if (isOther && (await workingFolderOf(pid)) === cwd)
      return `It may be open in another Gemini CLI in that folder (process ${pid}).`;
  }
  return undefined;
}
