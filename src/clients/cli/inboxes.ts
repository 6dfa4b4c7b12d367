import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { ListedMachine } from "../../protocol/joined-machine.ts";
import type { OpenRequest } from "../../protocol/request.ts";
import type { Session } from "../../protocol/session.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Api } from "../api/api.ts";
import { note } from "./output.ts";

/** A request of a joined machine. */
export type FarRequest = OpenRequest & { machine: string };

/** For a machine that has gone silent and is not yet known to have. */
const PATIENCE_MS = 2000;

/** The requests of the joined machines, with their sessions. It says on stderr whose are missing. */
export async function farInbox(api: Api): Promise<{ requests: FarRequest[]; sessions: Session[] }> {
  const machines = await api.machines.list().catch((error: unknown) => {
    // An agent sees only its own requests.
    if (error instanceof CodeTapError && error.code === "forbidden") return [];
    throw error;
  });
  const all = await Promise.all(machines.map((machine) => inboxOf(api, machine)));
  return { requests: all.flatMap(({ requests }) => requests), sessions: all.flatMap(({ sessions }) => sessions) };
}

async function inboxOf(api: Api, machine: ListedMachine): ReturnType<typeof farInbox> {
  // A daemon that this command started has not heard it yet.
  const { id, name, problem } = machine.state === "connecting" ? await api.machines.retry(machine.id) : machine;
  const schemas = Promise.all([import("../../protocol/request.ts"), import("../../protocol/session.ts")]);
  const [{ OpenRequest }, { Session }] = await schemas;
  const far = api.on(id, PATIENCE_MS);
  try {
    const [requests, sessions] = await Promise.all([far.requests(), far.activeSessions()]);
    return {
      requests: requests.flatMap((one) => (OpenRequest.safeParse(one).success ? { ...one, machine: name } : [])),
      sessions: sessions.filter((one) => Session.safeParse(one).success),
    };
  } catch (error) {
    const isLate = messageOf(error).includes("ABORT_ERR");
    const cause = problem ?? (isLate ? "It does not answer." : oneLine(messageOf(error), 300));
    note(`The requests of ${name} are left out. ${cause}`);
    return { requests: [], sessions: [] };
  }
}
