import { join, relative } from "node:path";
import { callingAgent, type FoundAgent, type Planned, tooMany, UNFOLLOWED } from "../../core/api.ts";
import { locate } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { TaskBody } from "../../protocol/task.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import { chooseBase, chooseBranch, folderToStartIn, openOrigin } from "../worktrees/origin.ts";
import { readProjectConfig, writeProjectConfig } from "../worktrees/project-config.ts";
import { isTrusted } from "../worktrees/trust.ts";
import { worktreeFolder } from "../worktrees/worktree.ts";
import type { Parts } from "./parts.ts";
import { isDelivered } from "./phases.ts";
import { forgetTask } from "./removal.ts";
import { noteCheckout } from "./set-up.ts";
import type { TaskRecord } from "./table.ts";

const TITLE_LENGTH = 80;

/** Makes a task with its session and worktree, and queues it. After a failure, nothing of it is left. */
export async function createTask(
  parts: Parts,
  body: TaskBody,
  { callerId, alias, raceId }: { callerId?: string; alias?: string; raceId?: string },
): Promise<TaskRecord> {
  const { core, specs, board, worktrees } = parts;
  // A script that calls the route itself is given away only by the variables that it passes.
  const parentId = callerId ?? (callingAgent(core.agents.adapters, body.env ?? {}) && UNFOLLOWED);
  const leadId = parentId === UNFOLLOWED ? undefined : parentId;
  const fromUser = parentId === undefined;
  const callerEnv = fromUser ? body.env : undefined;
  if (body.adapter !== undefined) core.agents.adapter(body.adapter);
  const gitEnv = callerEnv
    ? (await core.environments.forLaunch(undefined, callerEnv)).env
    : await core.environments.recent();
  const origin = await openOrigin(body.cwd, gitEnv);
  const repository = locate(origin.root).project.path;
  if (leadId !== undefined && core.records.get(leadId).project !== repository)
    throw new CodeTapError("forbidden", "An agent can start tasks only in its own project. Ask the user to.");
  const start = await chooseBase(origin, body.base);
  const spec = body.specId === undefined ? undefined : specs.approved(origin.root, body.specId);
  if (body.setUpProject && !fromUser)
    throw new CodeTapError("forbidden", "Only the user can set a project up for tasks. Ask them to.");
  if (body.fallback && !fromUser)
    throw new CodeTapError("forbidden", "Only the user can say where a task moves at a limit. Leave that out.");
  const folder = relative(origin.root, folderToStartIn(body.cwd)) || undefined;
  const { found, env, record: session } = await planWorker(parts, { ...body, cwd: origin.root }, parentId);
  await refuseIfSignedOut(found, env);

  const brief = plainText(body.brief?.toWellFormed() ?? "").trim();
  const title =
    oneLine(body.title ?? "", TITLE_LENGTH) || oneLine(spec?.title ?? brief.split("\n")[0] ?? "", TITLE_LENGTH);
  if (!brief && !spec) throw new CodeTapError("bad_request", "The brief has no text. Say what to do.");
  if (body.setUpProject) writeProjectConfig(origin.root, body.setUpProject);
  const config = readProjectConfig(origin.root);
  const kind = body.kind ?? "ship";
  const checks = [...new Set(body.checks)];
  const ofSpec = spec?.criteria.flatMap(({ command }) => command ?? []) ?? [];
  const ofProject = [...new Set(kind === "ship" ? config.checks : [])].filter(
    (one) => ![...(folder ? [] : checks), ...ofSpec].includes(one),
  );
  const agreed = [body.setUpProject?.setup ?? [], body.setUpProject?.checks ?? []].flat();
  // Set the title, or the agent would name the session after our own words in its first message.
  Object.assign(session, {
    title,
    firstPrompt: title,
    fallback: body.fallback,
    labels: { ...session.labels, name: title },
  });
  session.trust ||= await isTrusted(found.adapter, origin.root, env);
  const { id } = session;
  const worktree = worktreeFolder(core.home, repository, id);
  session.cwd = join(worktree, folder ?? "");
  const uploads = body.attachments && (await parts.uploads.saveAll(id, body.attachments));

  return worktrees.withLock(repository, async () => {
    const reserved = board.all().flatMap((other) => (other.repository === repository ? [other.branch] : []));
    const branch = await chooseBranch(origin, { branch: body.branch, title, id }, reserved);
    if (parentId === UNFOLLOWED) refuseIfStrangersHaveMany(parts, repository);
    const now = core.clock.now();
    const task: TaskRecord = {
      id,
      leadId,
      raceId,
      kind,
      title,
      brief,
      uploads,
      fromUser,
      setUp: stepOf("Set-up", config.setup),
      teardown: stepOf("Teardown", config.teardown),
      dev: kind === "ship" ? stepOf("Dev server", config.dev) : undefined,
      repository,
      origin: origin.root,
      worktree,
      folder,
      branch,
      ...start,
      unattended: session.chosen.permissionMode === "yolo",
      spec: spec && { id: spec.id, text: spec.text, attachments: spec.attachments },
      criteria: [
        ...(spec?.criteria ?? []),
        ...ofProject.map((command) => ({ text: command, command })),
        ...checks.map((command) => ({ text: folder ? `${command} (in ${folder})` : command, command, folder })),
      ],
      ownChecks: checks,
      approved: [...ofSpec, ...(fromUser ? checks : []), ...agreed],
      phase: "creating",
      phaseSince: now,
      attempt: 1,
      returns: 0,
      createdAt: now,
    };
    core.db.transaction(() => {
      core.creation.create(session, { alias });
      board.add(task);
    });
    for (const command of agreed) board.table.allow(repository, command);
    if (callerEnv) worktrees.callerEnvs.set(id, callerEnv);
    await makeWorktree(parts, task);
    board.move(task, "queued");
    return task;
  });
}

export function stepOf(text: string, command: string | undefined): TaskRecord["setUp"] {
  return command === undefined ? undefined : { text, command };
}

export async function refuseIfSignedOut({ adapter, binary }: FoundAgent, env: Env): Promise<void> {
  // Check outside the repository, which may not be trusted yet.
  const state = await adapter.signIn?.check({ binary, cwd: "/", env }).catch(() => undefined);
  if (state?.signedIn === false)
    throw new CodeTapError("not_signed_in", `${adapter.displayName} is not signed in, so it cannot work. ${state.fix}`);
}

async function makeWorktree(parts: Parts, task: TaskRecord): Promise<void> {
  try {
    const tree = await parts.worktrees.open(task);
    // A branch that somebody else has just made is not ours to remove.
    await tree.makeBranch();
    try {
      await tree.checkOut();
      await noteCheckout(parts, task, tree);
    } catch (error) {
      await tree.remove(true);
      throw error;
    }
  } catch (error) {
    forgetTask(parts, task);
    throw error;
  }
}

/** Agents with no session cannot be told apart, so they share one lead's allowance. */
function refuseIfStrangersHaveMany({ board, core }: Parts, repository: string): void {
  const theirs = board.all().filter((task) => task.repository === repository && !task.fromUser && !task.leadId);
  if (theirs.filter(({ phase }) => !isDelivered(phase)).length >= core.config.tasks.fanOut) throw tooMany(core.config);
}

async function planWorker({ core }: Parts, body: TaskBody, parentId: string | undefined): Promise<Planned> {
  const permissionMode = body.permissionMode ?? (body.unattended ? "yolo" : undefined);
  const planned = await core.creation.plan({ ...body, permissionMode }, parentId);
  const { chosen } = planned.record;
  if (body.unattended && chosen.permissionMode !== "yolo")
    throw new CodeTapError("bad_request", `Unattended is the mode yolo. Leave out "${body.permissionMode}".`);
  // Unattended is never inherited, only asked for.
  if (chosen.permissionMode === "yolo" && !permissionMode)
    chosen.permissionMode = planned.found.adapter.capabilities.modes.findLast(
      (mode) => mode === "edit" || mode === "ask",
    );
  return planned;
}
