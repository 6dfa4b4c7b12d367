import { resolve } from "node:path";
import { z } from "zod";
import type { EditHooks, Moment } from "../../agents/workspace.ts";
import { parseJson } from "../../platform/files.ts";
import type { SpecFileFacts } from "../../protocol/spec.ts";

const Payload = z.object({ cwd: z.string(), tool_input: z.unknown() });

/** What a project's hook prints about one edit. Nothing, unless that touches an approved spec or has broken one. */
export async function guardEdit(
  hooks: EditHooks,
  moment: Moment,
  payload: string,
  inspect: (path: string) => Promise<SpecFileFacts> | SpecFileFacts,
): Promise<string> {
  const call = Payload.safeParse(parseJson(payload)).data;
  const paths = call ? hooks.editedPaths(call.tool_input).map((path) => resolve(call.cwd, path)) : [];
  const remarks = await Promise.all([...new Set(paths)].map(async (path) => remark(moment, path, await inspect(path))));
  const text = remarks.filter(Boolean).join("\n");
  return text && JSON.stringify(hooks.reply(moment, text));
}

function remark(moment: Moment, path: string, { id, approved, problems }: SpecFileFacts): string | undefined {
  if (moment === "pre") {
    return approved
      ? `The user has approved the spec ${id}, so leave ${path} as it is. An edit would not change what is checked. If the spec is wrong, tell the user what should change.`
      : undefined;
  }
  const faults = problems.map(({ line, message }) => `line ${line}: ${message}`);
  return faults.length > 0 ? `${path} is not a valid spec now. Fix it:\n${faults.join("\n")}` : undefined;
}
