export function specListPath(cwd: string): string {
  return `/specs?cwd=${encodeURIComponent(cwd)}`;
}

export function folderName(cwd: string): string {
  return cwd.split("/").findLast(Boolean) ?? cwd;
}
