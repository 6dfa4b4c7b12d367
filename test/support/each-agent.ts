import { afterEach, describe } from "vitest";
import type { StartBody } from "../../src/protocol/session.ts";
import { type AgentId, AGENTS, type AnyAgentId, EXTRA_IDS, type ExtraId, IS_FULL } from "./agents.ts";
import { matrixWith, named, type NamedAgent } from "./agents.ts";
import { Chat } from "./chat.ts";
import { sharedWorld } from "./shared-world.ts";
import type { World, WorldOptions } from "./world.ts";

export type AgentScope<Id extends AnyAgentId = AgentId> = {
  agent: Id;
  displayName: string;
  /** False for an extra agent under `npm test`, which has the time only for its tests on the shared session. */
  isWhole: boolean;
  world: () => World;
  /** A new idle session in a new project. */
  start: (body?: Partial<StartBody>) => Promise<Chat>;
  /** An idle session that the tests of this suite share, for those that leave it as they found it. */
  shared: () => Promise<Chat>;
};

type Suite<Id extends AnyAgentId> = (scope: AgentScope<Id>) => void;

type SuiteOptions<Extra extends ExtraId> = WorldOptions & {
  /** The extra agents that this suite applies to. They join it under `npm run test:full`. */
  also?: readonly Extra[];
};

/** For scenarios. */
export function eachAgent<Extra extends ExtraId = never>(
  suite: Suite<AgentId | NoInfer<Extra>>,
  { also = [], ...options }: SuiteOptions<Extra> = {},
): void {
  describeAgents(matrixWith(...also), suite, options);
}

/** For the conformance suite: the three CLIs, always. Those of `also` that are in `briefly` join `npm test` too. */
export function allAgents<Extra extends ExtraId = never>(
  suite: Suite<AgentId | NoInfer<Extra>>,
  { also = [], briefly = [], ...options }: SuiteOptions<Extra> & { briefly?: readonly NoInfer<Extra>[] } = {},
): void {
  describeAgents<AgentId | Extra>([...AGENTS, ...(IS_FULL ? also : briefly).map(named)], suite, options);
}

/** Each agent gets a world of its own. */
export function describeAgents<Id extends AnyAgentId>(
  agents: readonly NamedAgent<Id>[],
  suite: Suite<Id>,
  options: WorldOptions = {},
): void {
  describe.each(agents)("$displayName", ({ id, displayName }) => {
    const world = sharedWorld({ agents: [id], ...options });
    let kept: Chat | undefined;
    const start = (body?: Partial<StartBody>): Promise<Chat> => Chat.start(world(), id, body);
    const shared = async (): Promise<Chat> => (kept ??= await start());

    // After a failure the agents stay for the report, and the next test gets a new one.
    afterEach(async ({ task }) => {
      if (task.result?.state === "fail") return void (kept = undefined);
      const sessions = await world().api.activeSessions();
      await Promise.all(
        sessions.filter(({ sessionId }) => sessionId !== kept?.id).map(({ sessionId }) => world().api.close(sessionId)),
      );
    });
    suite({ agent: id, displayName, isWhole: IS_FULL || !EXTRA_IDS.includes(id), world, start, shared });
  });
}
