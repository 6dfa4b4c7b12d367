const MOST_MATCHES = 20;
const NO_MATCH = 4;
/** Longer than any path, so that a rank counts for more than a length. */
const RANK_WEIGHT = 100_000;

/** The files of one folder. `path` is empty or ends in a slash. */
export interface Names {
  path: string;
  foldedPath: string;
  files: string[];
  foldedFiles: string[];
}

/** Drops case and accents, however the file system spells them. */
export function fold(text: string): string {
  const lower = text.toLowerCase();
  return /[^ -~]/.test(lower) ? lower.normalize("NFD").replace(/[\u0300-\u036f]/g, "") : lower;
}

/**
 * The best matches come first: at the start of the name, then within the name, within the path, and last by letters in
 * order.
 */
export function matchNames(folders: Iterable<Names>, query: string, isShown: (path: string) => boolean): string[] {
  const wanted = fold(query);
  const cut = wanted.lastIndexOf("/") + 1;
  const [head, tail] = [wanted.slice(0, cut), wanted.slice(cut)];
  const best: { path: string; score: number }[] = [];
  let worst = NO_MATCH * RANK_WEIGHT;
  for (const { path, foldedPath, files, foldedFiles } of folders) {
    // What the folder's path contributes is worked out once for all its files.
    const isInPath = foldedPath.includes(wanted);
    const mayStraddle = cut > 0 && foldedPath.endsWith(head);
    const used = lettersInOrder(foldedPath, wanted, 0);
    for (let index = 0; index < files.length; index++) {
      const name = foldedFiles[index] ?? "";
      // Even at the best rank, a path of this length would be too long.
      if (path.length + name.length >= worst) continue;
      const at = name.indexOf(wanted);
      let rank = NO_MATCH;
      if (at >= 0) rank = Math.min(at, 1);
      else if (isInPath || (mayStraddle && name.startsWith(tail))) rank = 2;
      else if (worst > 3 * RANK_WEIGHT && lettersInOrder(name, wanted, used) === wanted.length) rank = 3;
      const score = rank * RANK_WEIGHT + path.length + name.length;
      if (score >= worst || !isShown(path + files[index])) continue;
      best.splice(best.findLastIndex((other) => other.score <= score) + 1, 0, { path: path + files[index], score });
      if (best.length > MOST_MATCHES) best.pop();
      worst = best[MOST_MATCHES - 1]?.score ?? worst;
    }
  }
  return best.map(({ path }) => path);
}

/** How many letters of `wanted` are found in order, if the first `found` of them came before this text. */
function lettersInOrder(text: string, wanted: string, found: number): number {
  let count = found;
  for (let at = -1; count < wanted.length; count++) if ((at = text.indexOf(wanted.charAt(count), at + 1)) < 0) break;
  return count;
}
