import type { Session } from "../../../protocol/session.ts";
import { useAdapter } from "../connection/adapters.ts";

export function useCanFork({ adapter, missing }: Session): boolean {
  return useAdapter(adapter)?.canFork === true && !missing;
}
