const SHELL = /^(?:(?:\/usr(?:\/local)?|\/opt\/homebrew|\/run\/current-system\/sw)?\/bin\/)?(?:bash|zsh|sh)$/;
const PLAIN_WORD = /^[\w@%+=:,./-]+$/;
/** One piece of a word: plain characters, single quotes, double quotes with no expansion, or an escaped character. */
const PIECE = /([\w@%+=:,./\]\u0080-\uffff-]+)|'([^']*)'|"((?:[^"\\$`]|\\[^\n])*)"|\\([^\n])/y;

/**
 * The script of `/bin/bash -lc SCRIPT`. Users approve what this shows, so anything else stays whole: more arguments,
 * an expansion, or a program that is only named like a shell.
 */
export function bareCommand(command: string | string[]): string {
  const words = typeof command === "string" ? splitWords(command) : command;
  const [shell = "", flag = "", script] = words ?? [];
  if (script && words?.length === 3 && SHELL.test(shell) && /^-l?c$/.test(flag)) return script;
  return typeof command === "string" ? command : command.map(quote).join(" ");
}

/** Undefined unless the line is nothing but literal words. */
function splitWords(line: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  for (let index = 0; index < line.length;) {
    if (line[index] === " ") {
      if (word !== undefined) words.push(word);
      word = undefined;
      index++;
      continue;
    }
    PIECE.lastIndex = index;
    const piece = PIECE.exec(line);
    if (!piece) return undefined;
    word = (word ?? "") + (piece[1] ?? piece[2] ?? piece[3]?.replace(/\\(["\\$`])/g, "$1") ?? piece[4] ?? "");
    index = PIECE.lastIndex;
  }
  return word === undefined ? words : [...words, word];
}

function quote(word: string): string {
  return PLAIN_WORD.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
