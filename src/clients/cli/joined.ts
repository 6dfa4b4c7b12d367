import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { JoinedMachine } from "../../protocol/joined-machine.ts";
import type { OpenRequest } from "../../protocol/request.ts";
import type { Session } from "../../protocol/session.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import type { Api } from "../api/api.ts";
import { note } from "./output.ts";

export type Machine = Pick<JoinedMachine, "id" | "name">;
/** With the name of the joined machine that it is of, if any. */
export type Placed<T> = T & { machine?: string };

/** For a machine that has gone silent and is not yet known to have. */
const PATIENCE_MS = 2000;

/** Asks all joined machines at once. Of one that does not answer, it says on stderr that its `what` are left out. */
export async function askJoined<T>(
  api: Api,
  what: string,
  ask: (far: Api, machine: Machine) => Promise<T>,
): Promise<{ answers: T[]; isWhole: boolean }> {
  const machines = await api.machines.list().catch((error: unknown) => {
    // An agent reaches no other machine.
    if (error instanceof CodeTapError && error.code === "forbidden") return [];
    throw error;
  });
  const askOne = async (machine: JoinedMachine): Promise<T[]> => {
    const { id, name } = machine;
    let { problem } = machine;
    try {
      // A daemon that this command started has not heard it yet.
      if (machine.state === "connecting") {
        const signal = AbortSignal.timeout(PATIENCE_MS * 3);
        ({ problem } = await api.call("POST /api/machines/:id/retry", { params: { id }, signal }));
      }
      return [await ask(api.on(id, PATIENCE_MS), { id, name })];
    } catch (error) {
      const isLate = messageOf(error).includes("ABORT_ERR");
      const cause = problem ?? (isLate ? "It does not answer." : oneLine(messageOf(error), 300));
      note(plainText(`The ${what} of ${name} are left out. ${cause}`));
      return [];
    }
  };
  const answers = (await Promise.all(machines.map(askOne))).flat(1) as T[];
  return { answers, isWhole: answers.length === machines.length };
}

/** Another machine may run another version. One that we cannot read costs only itself. */
export async function farSessions(sessions: Session[], { name }: Machine): Promise<Placed<Session>[]> {
  const { Session } = await import("../../protocol/session.ts");
  // These are printed as they are, since our own daemon vouches for its own.
  const isPlain = ({ sessionId, adapter, account = "" }: Session): boolean =>
    !/\p{Cc}/u.test(sessionId + adapter + account);
  return sessions.flatMap((one) => (Session.safeParse(one).success && isPlain(one) ? { ...one, machine: name } : []));
}

async function farRequests(requests: OpenRequest[], { name }: Machine): Promise<Placed<OpenRequest>[]> {
  const { OpenRequest } = await import("../../protocol/request.ts");
  return requests.flatMap((one) => (OpenRequest.safeParse(one).success ? { ...one, machine: name } : []));
}

/** The requests of the joined machines, with the sessions that `list` gives of each. */
export async function farState(
  api: Api,
  what: string,
  list: (far: Api) => Promise<Session[]>,
): Promise<{ requests: Placed<OpenRequest>[]; sessions: Placed<Session>[] }> {
  const { answers } = await askJoined(api, what, async (far, machine) => {
    const [requests, sessions] = await Promise.all([far.requests(), list(far)]);
    return { requests: await farRequests(requests, machine), sessions: await farSessions(sessions, machine) };
  });
  return {
    requests: answers.flatMap(({ requests }) => requests),
    sessions: answers.flatMap(({ sessions }) => sessions),
  };
}
