import type { LanguageFn } from "lowlight";

/** Each is a file of its own in the build. */
export const GRAMMARS = {
  bash: () => import("highlight.js/lib/languages/bash"),
  c: () => import("highlight.js/lib/languages/c"),
  clojure: () => import("highlight.js/lib/languages/clojure"),
  cmake: () => import("highlight.js/lib/languages/cmake"),
  cpp: () => import("highlight.js/lib/languages/cpp"),
  csharp: () => import("highlight.js/lib/languages/csharp"),
  css: () => import("highlight.js/lib/languages/css"),
  dart: () => import("highlight.js/lib/languages/dart"),
  diff: () => import("highlight.js/lib/languages/diff"),
  dockerfile: () => import("highlight.js/lib/languages/dockerfile"),
  elixir: () => import("highlight.js/lib/languages/elixir"),
  erlang: () => import("highlight.js/lib/languages/erlang"),
  go: () => import("highlight.js/lib/languages/go"),
  graphql: () => import("highlight.js/lib/languages/graphql"),
  groovy: () => import("highlight.js/lib/languages/groovy"),
  haskell: () => import("highlight.js/lib/languages/haskell"),
  ini: () => import("highlight.js/lib/languages/ini"),
  java: () => import("highlight.js/lib/languages/java"),
  javascript: () => import("highlight.js/lib/languages/javascript"),
  json: () => import("highlight.js/lib/languages/json"),
  julia: () => import("highlight.js/lib/languages/julia"),
  kotlin: () => import("highlight.js/lib/languages/kotlin"),
  less: () => import("highlight.js/lib/languages/less"),
  lua: () => import("highlight.js/lib/languages/lua"),
  makefile: () => import("highlight.js/lib/languages/makefile"),
  markdown: () => import("highlight.js/lib/languages/markdown"),
  nix: () => import("highlight.js/lib/languages/nix"),
  objectivec: () => import("highlight.js/lib/languages/objectivec"),
  ocaml: () => import("highlight.js/lib/languages/ocaml"),
  perl: () => import("highlight.js/lib/languages/perl"),
  php: () => import("highlight.js/lib/languages/php"),
  powershell: () => import("highlight.js/lib/languages/powershell"),
  protobuf: () => import("highlight.js/lib/languages/protobuf"),
  python: () => import("highlight.js/lib/languages/python"),
  r: () => import("highlight.js/lib/languages/r"),
  ruby: () => import("highlight.js/lib/languages/ruby"),
  rust: () => import("highlight.js/lib/languages/rust"),
  scala: () => import("highlight.js/lib/languages/scala"),
  scss: () => import("highlight.js/lib/languages/scss"),
  shell: () => import("highlight.js/lib/languages/shell"),
  sql: () => import("highlight.js/lib/languages/sql"),
  swift: () => import("highlight.js/lib/languages/swift"),
  typescript: () => import("highlight.js/lib/languages/typescript"),
  xml: () => import("highlight.js/lib/languages/xml"),
  yaml: () => import("highlight.js/lib/languages/yaml"),
} satisfies Record<string, () => Promise<{ default: LanguageFn }>>;
export type Language = keyof typeof GRAMMARS;

/** Other names, file endings and whole file names. */
const ALIASES: Partial<Record<Language, string>> = {
  bash: "sh zsh ksh bashrc zshrc profile bash_profile env envrc",
  c: "h",
  clojure: "clj cljs edn",
  cmake: "cmakelists.txt",
  cpp: "c++ cc cxx hpp hh hxx cu ino",
  csharp: "cs c#",
  diff: "patch",
  dockerfile: "docker containerfile",
  elixir: "ex exs",
  erlang: "erl",
  go: "golang",
  graphql: "gql",
  groovy: "gradle jenkinsfile",
  haskell: "hs",
  ini: "toml cfg conf properties editorconfig gitconfig npmrc cargo.lock",
  javascript: "js jsx mjs cjs node",
  json: "jsonc json5 jsonl ndjson webmanifest ipynb",
  julia: "jl",
  kotlin: "kt kts",
  makefile: "make mk gnumakefile",
  markdown: "md mdx",
  objectivec: "objc m mm",
  ocaml: "ml mli",
  perl: "pl pm",
  powershell: "ps1 pwsh",
  protobuf: "proto",
  python: "py pyi python3",
  ruby: "rb rake gemspec gemfile rakefile",
  rust: "rs",
  scala: "sbt",
  shell: "console shellsession",
  typescript: "ts tsx mts cts",
  xml: "html htm xhtml svg vue svelte plist csproj",
  yaml: "yml",
};

const BY_NAME = new Map(
  (Object.keys(GRAMMARS) as Language[]).flatMap((language) =>
    [language, ...(ALIASES[language]?.split(" ") ?? [])].map((name) => [name, language] as const),
  ),
);

export function languageOf({ language, file }: { language?: string; file?: string }): Language | undefined {
  const name = file?.split("/").at(-1)?.toLowerCase() ?? "";
  const variantOf = /^\.?(dockerfile|makefile|env)\./.exec(name)?.[1];
  const candidates = [language?.toLowerCase(), name, name.split(".").at(-1), variantOf];
  return candidates.map((candidate) => BY_NAME.get(candidate ?? "")).find(Boolean);
}
