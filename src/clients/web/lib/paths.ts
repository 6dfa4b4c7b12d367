/** The folder is empty for a file at the top. */
export function splitPath(path: string): { folder: string; name: string } {
  const slash = path.replace(/\/$/, "").lastIndexOf("/");
  return { folder: path.slice(0, Math.max(0, slash)), name: path.slice(slash + 1) };
}

export function folderName(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}

/** Text with a stray `%` is returned as it is. */
export function decodePath(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
