import type { CoreApi } from "../../core/api.ts";
import { Serial } from "../../platform/async.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { MachinesChange } from "../../protocol/events.ts";
import type { JoinBody, JoinedMachine, ListedMachine, RemovedMachine } from "../../protocol/joined-machine.ts";
import type { Notifier } from "../notify/notifier.ts";
import type { Front, Remote } from "./remote.ts";
import { MachineTable, type StoredMachine } from "./table.ts";

type NetworkSide = typeof import("./network-side.ts");

/** The daemons that this one has joined. With none, it loads nothing and does nothing. */
export class Machines {
  readonly ownId: string;
  readonly #table: MachineTable;
  readonly #front: Front;
  readonly #remotes = new Map<string, Remote>();
  readonly #listeners = new Set<(change: MachinesChange) => void>();
  readonly #changes = new Serial();
  #side: Promise<NetworkSide> | undefined;
  #stopped = false;

  constructor({ db, home, environments, log }: CoreApi, notifier: Notifier) {
    this.#table = new MachineTable(db);
    this.ownId = this.#table.ownId();
    notifier.waitingElsewhere = () => this.list().reduce((sum, { waiting }) => sum + waiting, 0);
    this.#front = {
      notifier,
      setting: { folder: home.run, env: () => environments.recent() },
      save: (machine) => this.#table.save(machine),
      changed: (remote) => {
        const { name, state, problem } = remote.describe();
        log.info({ machine: name, state, problem }, "A machine's state changed");
        this.#publish();
      },
    };
  }

  /** It waits for none of them to answer. */
  async start(): Promise<void> {
    for (const machine of this.#table.all()) await this.#follow(machine);
  }

  describe(): JoinedMachine[] {
    return [...this.#remotes.values()].map((remote) => remote.describe());
  }

  list(): ListedMachine[] {
    return [...this.#remotes.values()].map((remote) => ({ ...remote.describe(), waiting: remote.notices.badge }));
  }

  subscribe(listener: (change: MachinesChange) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** By its id or its name. */
  get(name: string): Remote {
    const isNamed = ({ stored }: Remote): boolean => stored.name.toLowerCase() === name.toLowerCase();
    const remote = this.#remotes.get(name) ?? [...this.#remotes.values()].find(isNamed);
    if (remote) return remote;
    throw new CodeTapError("not_found", `There is no machine "${name}". \`codetap machines\` lists them.`);
  }

  /** It refuses at once, so that nobody waits for a machine that is known to be away. */
  online(name: string): Remote {
    const remote = this.get(name);
    if (remote.isOnline) return remote;
    const { problem = "It is being connected to." } = remote.describe();
    throw new CodeTapError("offline", `${remote.stored.name} cannot be reached. ${problem}`);
  }

  /** A machine that is joined already keeps its id and name, and gets the new address and token. */
  add(body: JoinBody): Promise<JoinedMachine> {
    return this.#changes.run(async () => {
      const { join } = await this.#load();
      const machine = await join(body, { id: this.ownId, joined: this.#table.all(), setting: this.#front.setting });
      const earlier = this.#remotes.get(machine.id);
      earlier?.stop();
      earlier?.notices.withdrawAll();
      this.#table.save(machine);
      await this.#follow(machine);
      return this.retry(machine.id);
    });
  }

  async retry(name: string): Promise<JoinedMachine> {
    const remote = this.get(name);
    await remote.wake();
    return remote.describe();
  }

  remove(name: string): Promise<RemovedMachine> {
    return this.#changes.run(async () => {
      const remote = this.get(name);
      const { id, deviceId } = remote.stored;
      this.#table.remove(id);
      this.#remotes.delete(id);
      this.#publish();
      return { name: remote.stored.name, deviceId, revoked: await remote.leave() };
    });
  }

  stop(): void {
    this.#stopped = true;
    for (const remote of this.#remotes.values()) remote.stop();
  }

  async #follow(machine: StoredMachine): Promise<void> {
    const { Remote } = await this.#load();
    if (this.#stopped) return;
    this.#remotes.set(machine.id, new Remote(machine, this.#front));
    this.#publish();
  }

  #load(): Promise<NetworkSide> {
    return (this.#side ??= import("./network-side.ts").then((side) => {
      side.sweepTunnels(this.#front.setting);
      return side;
    }));
  }

  #publish(): void {
    for (const listener of this.#listeners) listener({ type: "machines", machines: this.describe() });
  }
}
