import fs from "node:fs";
import { dirname, join } from "node:path";
import { isFolder, listFolder, makePrivateFolder } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import type { StoredUpload } from "../../protocol/upload.ts";
import { geminiHome } from "./paths.ts";

const FOLDER = "codetap-uploads";

export function uploadFolders(env: Env): string[] {
  const projects = join(geminiHome(env), "tmp");
  return listFolder(projects)
    .map((project) => join(projects, project, FOLDER))
    .filter(isFolder);
}

/**
 * Gemini sends nothing for `@picture.png`, so its model must read the file. Outside the project it may read only in
 * the temporary folder that holds the project's chats. Returns the paths of the copies there.
 */
export function placeUploads(uploads: StoredUpload[], chatFile: string): string[] {
  const folder = join(dirname(dirname(chatFile)), FOLDER);
  return uploads.map(({ id, name, path }) => {
    const copy = join(folder, id, name);
    makePrivateFolder(dirname(copy));
    fs.copyFileSync(path, copy, fs.constants.COPYFILE_FICLONE);
    return copy;
  });
}
