import { join } from "node:path";

export function tokenPath(folder: string): string {
  return join(folder, "token");
}
