import fs from "node:fs";
import { removeOlder } from "../../platform/files.ts";
import { UPLOADS_KEPT_MS } from "../../platform/home.ts";
import type { Leftovers } from "../facets.ts";
import { removeExtension } from "./extension.ts";
import { uploadFolders } from "./uploads.ts";

export const geminiLeftovers: Leftovers = {
  prune(env) {
    for (const folder of uploadFolders(env)) removeOlder(folder, UPLOADS_KEPT_MS);
  },
  remove(env) {
    const folders = uploadFolders(env);
    for (const folder of folders) fs.rmSync(folder, { recursive: true });
    return [...removeExtension(env), ...folders];
  },
};
