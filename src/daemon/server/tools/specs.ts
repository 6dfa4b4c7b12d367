import { basename, dirname, relative, resolve } from "node:path";
import { z } from "zod";
import { UNFOLLOWED } from "../../../core/tools/calling-agent.ts";
import { projectTool } from "../../../core/tools/toolbox.ts";
import type { Caller, Tool } from "../../../core/tools/toolbox.ts";
import { adviceFor } from "../../../features/project-init/advice.ts";
import { decodeBase64 } from "../../../features/specs/attachments.ts";
import type { NamedBytes } from "../../../features/specs/attachments.ts";
import { workTreeOf } from "../../../features/specs/work-tree.ts";
import { readAttachedFile } from "../../../platform/attached-file.ts";
import { isInside } from "../../../platform/folders.ts";
import { expandTilde } from "../../../platform/home.ts";
import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import { specPath } from "../../../protocol/spec-text.ts";
import { SpecFields } from "../../../protocol/spec.ts";
import type { Spec } from "../../../protocol/spec.ts";
import { oneLine } from "../../../protocol/text.ts";
import { UPLOAD_LIMIT_MB, UPLOADS_PER_MESSAGE } from "../../../protocol/upload-rules.ts";
import type { Services } from "../services.ts";

/** A model gets only this many characters from the end of a failed command's output. */
const MOST_OUTPUT = 4000;

const id = z.string().min(1).describe("The spec's name, such as 001-sign-in, or its number");
const Given = z.object({
  path: z.string().min(1).optional().describe("A file of the project, or one that the user sent you"),
  base64: z.string().optional().describe("Or the file's content"),
  name: z.string().min(1).max(500).optional().describe("With base64: the file's name"),
});
const attachments = z
  .array(Given)
  .max(UPLOADS_PER_MESSAGE)
  .default([])
  .describe(
    `PNG, JPEG, WebP, GIF, SVG, PDF, or JSON with design tokens (DTCG, Tokens Studio, Figma Variables); ${UPLOAD_LIMIT_MB} MB each`,
  );
const describeWith = z
  .string()
  .optional()
  .describe(
    "An agent's adapter id. It looks at the pictures in a turn of its own, describes them and drafts criteria. Leave it out if you can see them",
  );

/** Specs, for any MCP client. Whoever calls a tool is an agent, so none of them approves. */
export function specTools({ core, specs, uploads, notifier }: Services): Tool[] {
  /** The daemon reads for the agent, outside its sandbox, so an agent is held to its work tree. */
  async function read(
    { path, base64, name = "attachment" }: z.infer<typeof Given>,
    { cwd, sessionId, adapter }: Caller,
  ): Promise<NamedBytes> {
    if (base64 !== undefined && !path) return decodeBase64({ name, base64 });
    if (base64 || !path) throw new CodeTapError("bad_request", "Give each attachment either `path` or `base64`.");
    const { root } = workTreeOf(cwd);
    // Any other client names its own project, and so any file. But the project's links may not lead it astray.
    if (!sessionId && !adapter && !isInside(root, resolve(cwd, expandTilde(path)))) return readAttachedFile(path, cwd);
    // An agent may know an upload by a copy, which keeps its folder's name and its own.
    const sent = sessionId ? uploads.find(sessionId, basename(dirname(path))) : undefined;
    return sent?.name === basename(path) ? readAttachedFile(sent.path, cwd) : readAttachedFile(path, cwd, root);
  }

  const readAll = (given: z.infer<typeof Given>[], caller: Caller): Promise<NamedBytes[]> =>
    Promise.all(given.map((one) => read(one, caller)));

  /** Has an agent describe the pictures. The spec is kept even if that turn fails. */
  async function described(
    spec: Spec,
    adapter: string | undefined,
    { cwd, sessionId, signal }: Caller,
  ): Promise<object> {
    if (!adapter) return present(spec);
    return (await specs.in(cwd))
      .describe(spec.id, { adapter, parentId: sessionId ?? UNFOLLOWED, signal })
      .then(present, (error: unknown) => ({ ...present(spec), notDescribed: messageOf(error) }));
  }

  return [
    projectTool({
      name: "create_spec",
      description:
        "Write a new spec, as a draft in specs/NNN-slug/spec.md. Attachments are stored beside it in this same call, and " +
        "it gains visual component hints and a table of design tokens from them. The user must approve it before any command of it runs.",
      effect: "changes",
      input: { ...SpecFields.shape, attachments, describeWith },
      async run({ attachments: given, describeWith: adapter, ...fields }, caller) {
        if (adapter) core.agents.adapter(adapter);
        const spec = await (await specs.in(caller.cwd)).create({ ...fields, files: await readAll(given, caller) });
        return { ...(await described(spec, adapter, caller)), advice: adviceFor(core, caller) };
      },
    }),
    projectTool({
      name: "list_specs",
      description: "List the project's specs, with their real status and the count of their results.",
      effect: "reads",
      input: {},
      run: async (_, { cwd }) => ({ specs: (await specs.in(cwd)).list() }),
    }),
    projectTool({
      name: "show_spec",
      description:
        "Read a spec, with its last results. Of an approved one you get the approved copy, whatever the file says now.",
      effect: "reads",
      input: { id },
      async run(input, caller) {
        const spec = (await specs.in(caller.cwd)).get(input.id);
        if (!spec.approved) return present(spec);
        const { text } = specs.approved(caller.cwd, spec.id);
        return { ...present(spec), text, check: resultsOf(spec), advice: adviceFor(core, caller) };
      },
    }),
    projectTool({
      name: "update_spec",
      description:
        "Change a draft, or add attachments to it; `criteria` replaces them all. Of an approved spec only the status can " +
        "change, and to `done` only after check_spec has passed.",
      effect: "changes",
      input: { id, ...SpecFields.shape, attachments, status: z.enum(["in progress", "done"]).optional() },
      async run({ id: given, attachments: files, ...fields }, caller) {
        const change = { ...fields, files: await readAll(files, caller) };
        return present(await (await specs.in(caller.cwd)).update(given, change, true));
      },
    }),
    projectTool({
      name: "request_spec_approval",
      description:
        "Ask the user to approve a spec, with a notification on their phone. Only the user can approve; this does not wait for them.",
      effect: "reads",
      input: { id },
      async run(input, { cwd }) {
        const spec = (await specs.in(cwd)).get(input.id);
        const [problem] = spec.problems;
        if (problem)
          throw new CodeTapError("conflict", `Fix ${spec.path} first. Line ${problem.line}: ${problem.message}`);
        if (spec.approved && !spec.edited) return `${spec.id} is approved already.`;
        notifier.tell({
          ...{
            kind: "request",
            tag: `spec:${spec.path}`,
            path: specPath(spec.root, spec.id),
            summary: "Tap to read it.",
          },
          title: `${oneLine(basename(spec.root), 40)}: A spec waits for your approval`,
          body: oneLine(spec.title, 200),
        });
        return `Not approved yet. Tell the user to approve it under Specs on their phone, or with \`codetap spec approve ${spec.id}\`, and end your turn.`;
      },
    }),
    projectTool({
      name: "check_spec",
      description:
        "Run the commands that the user approved for a spec's criteria, in this work tree, and get each result.",
      effect: "changes",
      input: { id },
      async run(input, { cwd, signal }) {
        const { env } = await core.environments.forLaunch(cwd);
        const spec = await (await specs.in(cwd)).check(input.id, { env, signal });
        return { id: spec.id, ...resultsOf(spec), ...(spec.edited && { edited: EDITED }) };
      },
    }),
    projectTool({
      name: "inject_component_context",
      description:
        "Get visual component hints for a design: each picture's size and shape, a PDF's or SVG's text, design tokens, and the " +
        "project's React, Vue and Svelte components that match. With `id` they are written into that draft, and the attachments " +
        "stored; without, nothing is written. create_spec and update_spec do this by themselves.",
      effect: "changes",
      input: {
        id: id.optional(),
        attachments,
        description: z.string().max(100_000).default("").describe("Without `id`: words to match components with"),
        describeWith,
      },
      async run({ id: given, attachments: named, description, describeWith: adapter }, caller) {
        const [project, files] = [await specs.in(caller.cwd), await readAll(named, caller)];
        if (given) return described(await project.update(given, { files, renewHints: true }, true), adapter, caller);
        if (adapter)
          throw new CodeTapError(
            "bad_request",
            "`describeWith` writes into a spec. Give its `id`, or use create_spec.",
          );
        if (files.length === 0 && !description.trim())
          throw new CodeTapError("bad_request", "Give `id`, `attachments` or `description`.");
        return project.context.hints(description, await project.context.recognise(files));
      },
    }),
  ];
}

const EDITED = "The file has changed since its approval. That counts for nothing until the user approves it again.";

function present({ id: name, root, path, status, edited, problems, text, attachments: files }: Spec): object {
  return {
    id: name,
    path: isInside(root, path) ? relative(root, path) : path,
    status,
    text,
    attachments: files.map((file) => file.path),
    ...(edited && { edited: EDITED }),
    ...(problems.length > 0 && { problems }),
  };
}

function resultsOf({ check }: Spec): object | undefined {
  const criteria = check?.criteria.map(({ text, command, result }) => ({
    text,
    command,
    outcome: result?.outcome ?? (command ? "not run" : "for the user to judge"),
    ...(result &&
      result.outcome !== "passed" && { exitCode: result.exitCode, output: result.output.slice(-MOST_OUTPUT) }),
  }));
  return check && { state: check.state, criteria };
}
