// What the user calls a session or a task: its id, the start of that, or a part of its title.
import { CodeTapError } from "../../protocol/errors.ts";
import type { Session } from "../../protocol/session.ts";
import { oneLine } from "../../protocol/text.ts";
import { foldTitle } from "../../protocol/title-text.ts";
import type { Api } from "../api/api.ts";
import { confirm } from "./confirm.ts";
import { connect } from "./daemon-control.ts";
import { askJoined, farSessions } from "./joined.ts";
import type { Machine, Placed } from "./joined.ts";
import { indent, note, shortId, table } from "./output.ts";

/** What a wrong guess would cost. A command that `acts` sends or stops something; one that `destroys` can lose or publish work. */
export type Stakes = "reads" | "acts" | "destroys";

export interface Lookup {
  stakes?: Stakes;
  /** Also on the joined machines. */
  everywhere?: boolean;
}

export interface Found {
  /** Of the machine that has it. */
  api: Api;
  session: Placed<Session>;
  machine?: Machine;
}

interface Candidate {
  id: string;
  title: string;
  isLive: boolean;
  /** What tells it from the others, besides. */
  facts: string[];
}

export const ID_HELP = "a session's or conversation's id, the start of one, or a part of its title";

/** A script's id that no longer exists must not find the session that only speaks of it. */
const LIKE_AN_ID = /^[\da-f]{8}[\da-f-]*$/i;
const MOST_LISTED = 10;
const SHORTEST_SURE_PART = 3;

/** More than one session has the name. `codetap attach` then lets the user choose. */
export class Ambiguous extends CodeTapError {}

/** Starts the daemon if it is not running. */
export async function findSession(name: string, lookup?: Lookup): Promise<Found> {
  return sessionNamed(await connect(), name, lookup);
}

export async function sessionNamed(
  api: Api,
  name: string,
  { stakes = "reads", everywhere }: Lookup = {},
): Promise<Found> {
  const own = await api.session(name, { prefix: true }).catch(keepMissing);
  if (!(own instanceof CodeTapError)) return { api, session: own };
  const titled = async (there: Api): Promise<Session[]> =>
    mayBeTitle(name) ? there.titled(name).catch(noneIfMissing) : [];
  const askFar = async (far: Api, machine: Machine): Promise<{ byId: Found[]; byTitle: Found[] }> => {
    const place = async (sessions: Session[]): Promise<Found[]> =>
      (await farSessions(sessions, machine)).map((session) => ({ api: api.on(machine.id), session, machine }));
    const [one, many] = await Promise.all([far.session(name, { prefix: true }).catch(keepMissing), titled(far)]);
    return { byId: await place(one instanceof CodeTapError ? [] : [one]), byTitle: await place(many) };
  };
  const [near, { answers, isWhole }] = await Promise.all([
    titled(api),
    everywhere && name ? askJoined(api, "sessions", askFar) : { answers: [], isWhole: true },
  ]);
  const [first, ...others] = answers.flatMap(({ byId }) => byId).map(asCandidate);
  if (first && others.length > 0) throw ambiguous(`"${name}" starts more than one id`, [first, ...others]);
  if (first) return first;
  const all = [...near.map((session) => ({ api, session })), ...answers.flatMap(({ byTitle }) => byTitle)];
  if (all.length === 0) throw own;
  return choose(name, all.map(asCandidate), stakes, isWhole);
}

/** For a route that knows more ids than the sessions' own, and has its own words for one that it does not know. */
export async function idOrTitled(api: Api, name: string, stakes: Stakes): Promise<string> {
  if (!mayBeTitle(name)) return name;
  const found = await sessionNamed(api, name, { stakes }).catch(keepMissing);
  return found instanceof CodeTapError ? name : found.session.sessionId;
}

/** Gives what a task's routes take. */
export async function taskNamed(api: Api, name: string, stakes: Stakes): Promise<string> {
  const tasks = mayBeTitle(name) ? await api.tasks.list() : [];
  if (tasks.some(({ taskId }) => taskId.startsWith(name))) return name;
  const candidates = tasks
    .filter(({ title }) => foldTitle(title).includes(foldTitle(name)))
    .map(({ taskId, title, state, project }) => ({ id: taskId, title, isLive: true, facts: [state, project.name] }));
  return candidates.length > 0 ? (await choose(name, candidates, stakes, true)).id : name;
}

/** A live session comes before the many saved ones, but never before one whose whole title was given. */
async function choose<T extends Candidate>(name: string, all: T[], stakes: Stakes, isWhole: boolean): Promise<T> {
  const part = foldTitle(name);
  const isExact = ({ title }: Candidate): boolean => foldTitle(title) === part;
  const tiers = [all.filter((one) => one.isLive && isExact(one)), all.filter((one) => one.isLive || isExact(one))];
  const best = tiers.find((tier) => tier.length > 0) ?? all;
  const [one] = best;
  if (!one || best.length > 1) throw ambiguous(`"${name}" is in more than one title`, best);
  if (stakes === "reads") return one;
  const which = `${shortId(one.id)} "${oneLine(one.title, 80)}" (${oneLine(one.facts.join(", "), 80)})`;
  const isSure = isExact(one) || (stakes === "acts" && one.isLive && isWhole && part.length >= SHORTEST_SURE_PART);
  if (isSure) note(`That is ${which}.`);
  else if (!process.stdin.isTTY || !process.stderr.isTTY)
    throw new CodeTapError("needs_consent", `"${name}" may mean ${which}. To be sure, give its id or its whole title.`);
  else if (!(await confirm(`Do you mean ${which}? [y/N] `)))
    throw new CodeTapError("cancelled", "Nothing was changed.");
  return one;
}

function asCandidate(found: Found): Found & Candidate {
  const { sessionId: id, title, state, project, machine } = found.session;
  return {
    ...found,
    id,
    title,
    isLive: state !== "saved",
    facts: [state, machine ? `${machine}:${project.name}` : project.name],
  };
}

function ambiguous(fault: string, candidates: Candidate[]): Ambiguous {
  const rows = candidates
    .slice(0, MOST_LISTED)
    .map(({ id, facts, title }) => [shortId(id), ...facts.map((fact) => oneLine(fact, 30)), oneLine(title, 60)]);
  const more = candidates.length > MOST_LISTED ? "\n… and more" : "";
  return new Ambiguous("bad_request", `${fault}. Give more of it, or an id:\n${indent(table(rows) + more)}`);
}

function mayBeTitle(name: string): boolean {
  return foldTitle(name) !== "" && !LIKE_AN_ID.test(name);
}

function keepMissing(error: unknown): CodeTapError {
  if (error instanceof CodeTapError && error.code === "not_found") return error;
  throw error;
}

/** A joined machine may run 0.1.0, which has no route for titles. Its sessions are still found by id. */
function noneIfMissing(error: unknown): never[] {
  keepMissing(error);
  return [];
}
