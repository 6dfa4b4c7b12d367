import type { LimitFigure } from "../../agents/facets.ts";
import type { FoundConversation } from "../../core/api.ts";
import type { Env } from "../../platform/home.ts";
import type { IndexProgress } from "../../protocol/history.ts";

// What the daemon and its indexer say to each other. Both are of one build, so nothing is parsed.

/** One place where an agent keeps its files. */
export interface AgentHome {
  adapter: string;
  variables: Env;
}

/** CodeTap's copy of a conversation that was in this home. */
export interface OnlyCopy extends AgentHome {
  path: string;
}

export interface Job {
  /** Counts up. */
  id: number;
  homes: AgentHome[];
  copies: OnlyCopy[];
  /** The files that changed. Without it, every file is looked at. */
  paths?: string[];
}

/** A conversation as the list shows it. */
export type Listing = FoundConversation & { stamp: string; isTitledApart?: boolean };

export type ConversationKey = Pick<Listing, "adapter" | "conversationId">;

/** The newest figure of its plan that a conversation holds. */
export type SavedLimits = ConversationKey & { figure: LimitFigure };

export type Report =
  | { type: "listings"; listings: Listing[]; gone: ConversationKey[] }
  | { type: "progress"; progress: IndexProgress }
  /** That job and all before it are in the list, or in the search too, or have their tokens counted too. */
  | { type: "listed" | "indexed" | "counted"; job: number }
  | { type: "limits"; limits: SavedLimits[] }
  | { type: "damaged"; reason: string };
