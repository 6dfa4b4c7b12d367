// A host keeps an agent alive apart from the daemon: in tmux, as a plain process, or started by hand.
import type { Program } from "../../platform/programs.ts";
import type { Terminal } from "../../platform/tmux/terminal.ts";
import type { Exit } from "../../protocol/session.ts";
import { plainText } from "../../protocol/text.ts";
import type { LaunchRecord } from "../store/launches.ts";

/** A launch, as a host knows it. `folder` is the launch's private one. */
export interface Place {
  stored: LaunchRecord;
  folder: string;
}

/** Keeps an agent's process alive apart from the daemon, and can find it again and stop it. */
export interface Host {
  /**
   * Missing where the user starts the process. `input` is its standard input, and `placeholder` what its terminal shows
   * until it draws. It resolves with the process, unless the host knows that by the launch alone.
   */
  start?(
    place: Place,
    program: Program,
    extras: { input?: string; placeholder?: string },
  ): Promise<LaunchRecord["process"]>;
  /** Called once, before the processes of an earlier daemon are looked for. */
  beforeRecovery?(): Promise<void>;
  /** Gives an ending if the process has gone, and throws if it may run but cannot be reached. */
  find(place: Place, watch: { isNew: boolean; changed: () => void }): Promise<Hosted | Ending>;
  /** Ends a process that `find` could not reach. */
  stop(place: Place): Promise<void>;
}

export type Hosts = Record<"terminal" | NonNullable<LaunchRecord["host"]>, Host>;

/** A process that its host has found. */
export interface Hosted {
  pid: number;
  terminal?: Terminal;
  /** It had ended before it was found. */
  hadEnded?: boolean;
  ended: Promise<Ending>;
  /** Resolves once its processes are gone. One that the user started is only let go. */
  stop(): Promise<void>;
  /** Stops watching, and leaves it running. */
  release(): void;
}

export interface Ending {
  /** Null after a signal, or if nobody saw it end. */
  code: number | null;
  signal?: string;
  lastWords?: string;
  /** Set if the host knows more than the exit status says. */
  reason?: string;
}

export function exitOf({ code, signal, lastWords = "", reason }: Ending, hideScreen: boolean): Exit {
  if (reason) return { code, reason };
  if (code === 0) return { code, reason: "It was quit at its terminal." };
  const cause =
    code === null ? `It was killed${signal ? ` by signal ${signal}` : ""}.` : `It exited with status ${code}.`;
  // A killed agent leaves its ordinary screen behind, which explains nothing.
  return { code, reason: hideScreen || code === null ? cause : `${cause}\n${plainText(lastWords)}`.trim() };
}
