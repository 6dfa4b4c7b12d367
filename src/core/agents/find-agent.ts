// Which agent a launch gets, and in which environment. Sessions, runs and tasks all ask here.
import { isDeepStrictEqual } from "node:util";
import { isInRepository, locate } from "../../platform/git.ts";
import { type Env, JOB_VARIABLE } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { type AccountWish, chooseAccount } from "../accounts/choice.ts";
import type { Environment } from "../environment/environment.ts";
import { mergePaths } from "../environment/passed-on.ts";
import type { Asking } from "../environment/providers.ts";
import type { Parts } from "../parts.ts";
import type { ProviderPin, SessionRecord } from "../store/session-record.ts";
import type { FoundAgent } from "./agents.ts";

export interface AgentToLaunch extends Environment {
  found: FoundAgent;
}

export interface NewLaunch extends AccountWish {
  /** The environment of the user's shell or script, if one asks. */
  caller?: Env;
  /** It gets the conversation of `relative`, and so its provider wherever that came from, unless it names another account. */
  isFork?: boolean;
}

export interface LaunchAgain extends Asking {
  /** The environment of the user's shell or script, if one asks. */
  caller?: Env;
  /** The environment that its last process had, if that is known. */
  before?: Env;
}

/** For a new session. Under the same agent and in the same project, it has its relative's provider and account. */
export async function findAgent(
  parts: Parts,
  id: string | undefined,
  launch: NewLaunch,
): Promise<AgentToLaunch & { account?: string; provider: ProviderPin }> {
  const { providers, accounts } = parts;
  const { cwd, caller, relative, isFork } = launch;
  const environment =
    relative && caller ? fromCaller(parts, relative, caller) : parts.environments.forLaunch(cwd, caller);
  const found = await findIn(parts, id ?? accounts.ownerOf(launch.account), await environment, caller !== undefined);
  const usual = await forJob(parts, found, cwd, caller);
  const { adapter } = usual.found;
  const account = chooseAccount(accounts, adapter, launch, usual.env);
  const agent = { ...(await underAccount(parts, usual, account)), account };
  const isKin = relative?.adapter === adapter.id && relative.project === locate(cwd).project.path;
  // An account's provider is its own, whoever asks.
  const isInherited = isFork
    ? account === relative?.account
    : isKin && !account && !relative.account && relative.provider?.isOwn;
  const provider = isInherited ? relative?.provider : undefined;
  if (!relative || !provider)
    return { ...agent, provider: await providers.pin(adapter, { env: agent.env, isOwn: !!caller && !account }) };
  if (caller) await providers.pin(adapter, { env: agent.env, isOwn: true });
  const env = await providers.restore(adapter, provider, agent.env);
  // A named account's variables are never replaced.
  if (env && (!account || isDeepStrictEqual(env, agent.env))) return { ...agent, env, provider };
  throw new CodeTapError(
    "needs_consent",
    `That would use another provider or account than session ${relative.id.slice(0, 8)} does, whose key CodeTap no longer has. Close that session, and resume it from a shell that has its key${isFork ? ", or agree to the new settings as it resumes" : ""}.`,
  );
}

/** For a session that goes on. It throws `OtherProvider`, and asks the user, before its conversation goes elsewhere. */
export async function findAgentAgain(
  parts: Parts,
  record: SessionRecord,
  { caller, before, ...asking }: LaunchAgain,
): Promise<AgentToLaunch> {
  const environment = caller ? fromCaller(parts, record, caller) : parts.environments.forLaunch(record.cwd, before);
  const found = await findIn(parts, record.adapter, await environment, (caller ?? before) !== undefined);
  const filled = await forJob(parts, found, record.cwd, caller);
  // The profile's sign-in is only offered, so it never stops a conversation that has another.
  const isOffered =
    filled === found || record.account || (await parts.providers.fits(found.found.adapter, record, filled.env));
  const usual = isOffered ? filled : found;
  const agent = await underAccount(parts, usual, record.account);
  const offer = { env: agent.env, isOwn: !!caller && !record.account };
  return { ...agent, env: await parts.providers.keep(agent.found.adapter, record, offer, asking) };
}

/** What a session's next launch would get, with its own provider where that is known. It asks the user nothing. */
export async function foreseeAgent(parts: Parts, record: SessionRecord, caller?: Env): Promise<AgentToLaunch> {
  const { adapter, account, cwd, provider } = record;
  const usual = await findIn(parts, adapter, await parts.environments.forLaunch(cwd, caller), caller !== undefined);
  const agent = await underAccount(parts, usual, account);
  const restored = provider && !account && (await parts.providers.restore(agent.found.adapter, provider, agent.env));
  return { ...agent, env: restored || agent.env };
}

async function forJob(
  parts: Parts,
  agent: AgentToLaunch,
  cwd: string,
  caller: Env | undefined,
): Promise<AgentToLaunch> {
  if (!caller?.[JOB_VARIABLE]) return agent;
  return { ...agent, ...(await parts.environments.withSignIn(agent.found.adapter, cwd, agent)) };
}

async function underAccount(
  { accounts }: Parts,
  agent: AgentToLaunch,
  name: string | undefined,
): Promise<AgentToLaunch> {
  return { ...agent, env: await accounts.environment(agent.found.adapter, name, agent.env) };
}

/** A session can be named from any shell, also one that is in another project and has that project's secrets. */
function fromCaller(parts: Parts, { cwd, project }: SessionRecord, caller: Env): Promise<Environment> {
  const { PWD = "", HOME } = caller;
  const isElsewhere = isInRepository(PWD) && ![project, HOME].includes(locate(PWD).project.path);
  return isElsewhere ? parts.environments.fromElsewhere(cwd, caller) : parts.environments.forLaunch(cwd, caller);
}

async function findIn(
  { environments, agents }: Parts,
  id: string | undefined,
  { env, problem }: Environment,
  isCallers: boolean,
): Promise<AgentToLaunch> {
  // A login shell can take longer than a scripted turn, so it is asked only when the caller's PATH is not enough.
  const isEnough = !isCallers || agents.hasFirstChoice(id, env);
  const PATH = isEnough ? (env.PATH ?? "") : mergePaths(env.PATH, (await environments.recent()).PATH);
  return { found: await agents.find(id, { ...env, PATH }), env, problem };
}
