import type { Core } from "../core/core.ts";
import { DevServers } from "../features/previews/dev-servers.ts";
import { Servers } from "../features/previews/servers.ts";
import { Shells } from "../features/shells/shells.ts";
import type { Tmux } from "../platform/tmux/tmux.ts";
import type { Work } from "./work.ts";

/** The processes that run beside a session's agent. */
export interface Beside {
  shells: Shells;
  servers: Servers;
  devServers: DevServers;
}

export function createBeside(core: Core, { tasks, forks }: Work, tmux: Tmux): Beside {
  const shells = new Shells(core, tmux);
  const servers = new Servers(core);
  const devServers = new DevServers(core, tasks.dev, tmux);
  const end = async (id: string): Promise<void> => {
    await devServers.end(id);
    if (core.records.table.find(id)) await Promise.all([shells.close(id), servers.stop(id)]);
  };
  tasks.beforeRemoval(end);
  forks.worktrees.beforeRemoval(end);
  return { shells, servers, devServers };
}
