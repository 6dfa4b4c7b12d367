import type { ReactNode } from "react";
import type { ToolCategory } from "../../../../../protocol/item.ts";
import { Glyph } from "../../../ui/icon.tsx";

const PATHS: Record<ToolCategory | "thinking", string> = {
  shell: "m5 7 5 5-5 5m8 0h6",
  read: "M6 3h8l4 4v14H6zm4 9h4m-4 4h4",
  edit: "m4 20 1-4L16 5l3 3L8 19z",
  write: "M6 3h8l4 4v14H6zm6 8v6m-3-3h6",
  search: "M10 4a6 6 0 1 0 .01 0M15 15l5 5",
  web: "M12 3a9 9 0 1 0 .01 0M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
  todo: "m3 7 2 2 4-4m4 2h8M3 17l2 2 4-4m4 2h8",
  mcp: "M9 3v5m6-5v5M6 8h12v4a6 6 0 0 1-12 0zm6 10v3",
  subagent: "M6 4v8a4 4 0 0 0 4 4h9m-4-4 4 4-4 4",
  question: "M8 8a4 4 0 1 1 6 3.5c-1.3.8-2 1.5-2 3M12 19v.5",
  plan: "M5 6h14M5 12h14M5 18h8",
  thinking: "M9 21h6m-6-4v-2a6.5 6.5 0 1 1 6 0v2z",
  other: "m12 3 8 4.5v9L12 21l-8-4.5v-9z",
};

export function KindIcon({ kind }: { kind: keyof typeof PATHS }): ReactNode {
  // A newer daemon may know more categories.
  return <Glyph path={PATHS[kind] ?? PATHS.other} size={15} />;
}
