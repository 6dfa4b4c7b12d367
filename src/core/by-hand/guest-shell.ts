import { environmentOf, listProcesses } from "../../platform/processes.ts";
import type { Core } from "../core.ts";
import { callingAgent } from "../tools/calling-agent.ts";

/** The session of the agent, started by hand, in whose shell a process runs. Such an agent has no token to say so. */
export async function guestAbove({ agents, lifecycle }: Core, pid: number): Promise<string | undefined> {
  const all = lifecycle.all().filter(({ isByHand }) => isByHand);
  if (all.length === 0) return undefined;
  const env = environmentOf(pid) ?? {};
  const agent = callingAgent(agents.adapters, env);
  const guests = all.filter(({ adapter }) => !agent || adapter === agent);
  const parents = new Map((await listProcesses()).map((one) => [one.pid, one.parent]));
  for (let above = parents.get(pid); above; above = parents.get(above)) {
    const here = guests.filter((live) => live.pid === above);
    // One process may hold several conversations.
    const named = here.find(({ record }) => Object.values(env).includes(record.conversationId ?? record.id));
    const caller = named ?? here.find(({ isInTurn }) => isInTurn) ?? here[0];
    if (caller) return caller.record.id;
  }
  return undefined;
}
