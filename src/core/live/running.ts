import type { Adapter, Driver, DriverContext, Launch } from "../../agents/adapter.ts";
import type { Exit } from "../../protocol/session.ts";
import type { Hosted } from "../hosts/host.ts";
import type { LaunchRecord } from "../store/launches.ts";
import type { SessionRecord } from "../store/session-record.ts";
import type { LiveTimeline } from "./live-timeline.ts";

/** A running agent, as its host and its launch give it. */
export interface Running {
  adapter: Adapter;
  launch: Launch;
  stored: LaunchRecord;
  hosted: Hosted;
  drive(context: RunContext): Driver;
  /** An earlier daemon launched it. */
  isInherited: boolean;
  /** Something that the user should hear once. */
  announcement?: string;
  /** Why its environment lacks something. */
  problem?: string;
}

/** The driver of a headless run is CodeTap's own. It sees to the end of its process and of its session. */
export interface RunContext extends DriverContext, Pick<Running, "adapter" | "announcement"> {
  record: SessionRecord;
  process: Pick<Hosted, "ended" | "hadEnded" | "stop">;
  timeline: Pick<LiveTimeline, "page" | "drop">;
  beginTurn(at: number, prompt?: string): void;
  end(exit: Exit | undefined): Promise<void>;
}
