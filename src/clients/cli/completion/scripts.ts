import { shellQuote } from "../../../platform/programs.ts";
import { LIST_SESSIONS } from "./outline.ts";
import type { Level, Word } from "./outline.ts";

export const SHELLS = { bash, zsh, fish };

function bash(levels: Level[]): string {
  const list = (words: Word[]): string => shellQuote(words.map(({ word }) => word).join(" "));
  const values = valueCases(levels, (choices) => `words=${shellQuote(choices.join(" "))} flags=`);
  const cases = levels.map(({ path, commands, flags, choices, takesSession }) => {
    const words = takesSession ? `$(${LIST_SESSIONS})` : list([...commands, ...choices.map(bare)]);
    return `    ${shellQuote(path)}) words=${words} flags=${list(flags)} ;;`;
  });
  return `# Completions of codetap for bash.
_codetap() {
  local cur=\${COMP_WORDS[COMP_CWORD]} prev=\${COMP_WORDS[COMP_CWORD-1]} at=codetap word words flags
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$at $word" in ${subcommands(levels).join(" | ")}) at="$at $word" ;; esac
  done
  case "$at $prev" in
${values.join("\n")}
  *) case $at in
${cases.join("\n")}
    esac ;;
  esac
  [[ $cur == -* ]] && words=$flags
  COMPREPLY=($(compgen -W "$words" -- "$cur"))
}
complete -o default -F _codetap codetap`;
}

function zsh(levels: Level[]): string {
  const list = (words: Word[]): string =>
    `(${words.map(({ word, about }) => shellQuote(about ? `${word}:${about}` : word)).join(" ")})`;
  const values = valueCases(levels, (choices) => `offers=${list(choices.map(bare))}`);
  const cases = levels.map(({ path, commands, flags, choices, takesSession }) => {
    const offers = takesSession ? `($(${LIST_SESSIONS}))` : list([...commands, ...choices.map(bare)]);
    return `    ${shellQuote(path)}) offers=${offers} flags=${list(flags)} ;;`;
  });
  return `#compdef codetap
_codetap() {
  local at=codetap word
  local -a offers flags
  for word in \${words[2,CURRENT-1]}; do
    case "$at $word" in ${subcommands(levels).join(" | ")}) at="$at $word" ;; esac
  done
  case "$at \${words[CURRENT-1]}" in
${values.join("\n")}
  *) case $at in
${cases.join("\n")}
    esac ;;
  esac
  [[ \${words[CURRENT]} == -* ]] && offers=($flags)
  if (( $#offers )); then _describe codetap offers; else _files; fi
}
# It works both from fpath and when it is sourced.
if [[ \${funcstack[1]} == _codetap ]]; then _codetap "$@"; else compdef _codetap codetap; fi`;
}

function fish(levels: Level[]): string {
  const quote = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const lines = levels.flatMap(({ path, commands, flags, valued, choices, takesSession }) => {
    const start = `complete -c codetap -n "__codetap_at ${quote(path)}"`;
    const flag = ({ word, about }: Word): string => {
      const offered = valued.find((one) => one.flag === word)?.choices;
      const value = !offered ? "" : offered.length > 0 ? ` -x -a ${quote(offered.join(" "))}` : " -r -F";
      return `${start} ${word.startsWith("--") ? `-l ${word.slice(2)}` : `-s ${word.slice(1)}`}${value} -d ${quote(about)}`;
    };
    return [
      ...[...commands, ...choices.map(bare)].map(({ word, about }) => `${start} -f -a ${word} -d ${quote(about)}`),
      ...(takesSession ? [`${start} -f -a ${quote(`(${LIST_SESSIONS})`)}`] : []),
      ...flags.map(flag),
    ];
  });
  return `# Completions of codetap for fish.
function __codetap_at
  set -l at codetap
  for word in (commandline -opc)[2..]
    contains -- "$at $word" ${subcommands(levels).join(" ")}; and set at "$at $word"
  end
  test "$at" = "$argv[1]"
end
${lines.join("\n")}`;
}

function subcommands(levels: Level[]): string[] {
  return levels.slice(1).map(({ path }) => shellQuote(path));
}

function valueCases(levels: Level[], offer: (choices: string[]) => string): string[] {
  return levels.flatMap(({ path, valued }) =>
    valued.map(({ flag, choices }) => `  ${shellQuote(`${path} ${flag}`)}) ${offer(choices)} ;;`),
  );
}

function bare(word: string): Word {
  return { word, about: "" };
}
