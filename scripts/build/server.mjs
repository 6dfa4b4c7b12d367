import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { MANIFEST, ROOT } from "../root.mjs";
import { writeNotices } from "./notices.mjs";

// ws tries these native add-ons and does without them.
const OPTIONAL = ["bufferutil", "utf-8-validate"];
const UNBUNDLED = [...Object.keys(MANIFEST.dependencies), ...OPTIONAL];

/**
 * Bundles the CLI, the daemon, the MCP bridge and the library. Every chunk lies directly in the folder, since the daemon finds `web/` beside itself.
 * @param {string} folder
 * @param {string} id
 * @returns {Promise<void>}
 */
export async function buildServer(folder, id) {
  const { output } = await build({
    cwd: ROOT,
    input: {
      codetap: "src/clients/cli/main.ts",
      bridge: "src/clients/mcp/main.ts",
      "mcp-stand-in": "src/daemon/mcp/stand-in.ts",
      "acp-relay": "src/agents/acp/relay/main.ts",
      indexer: "src/features/history/indexer/main.ts",
      "pdf-text": "src/features/uploads/pdf-text.ts",
      library: "src/clients/library/index.ts",
      "library-gemini": "src/clients/library/gemini/index.ts",
    },
    platform: "node",
    // Bundled, zod loads far faster. Only the part of the library that hands out schemas takes the installed one.
    external: (name, importer) =>
      name === "zod"
        ? Boolean(importer?.startsWith(join(ROOT, "src/clients/library/gemini")))
        : UNBUNDLED.includes(name),
    resolve: {
      alias: {
        // Its main file is UMD, with requires that no bundler can follow.
        "jsonc-parser": "jsonc-parser/lib/esm/main.js",
        "@modelcontextprotocol/server/_shims": join(ROOT, "src/clients/mcp/sdk-shims.ts"),
      },
    },
    transform: {
      target: "node20.19",
      define: { CODETAP_VERSION: JSON.stringify(MANIFEST.version), CODETAP_BUILD: JSON.stringify(id) },
    },
    // Left as a warning, a missing import would fail only when its command runs.
    onLog(level, log, report) {
      // unpdf looks for optional fonts that way, and does without them.
      if (log.code === "EMPTY_IMPORT_META" && log.id?.includes("unpdf")) return;
      report(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log);
    },
    plugins: [{ name: "shebang", renderChunk: (code, chunk) => (chunk.name === "codetap" ? withShebang(code) : null) }],
    // Node starts CommonJS a fifth sooner than a module, and every command waits for that.
    output: {
      dir: folder,
      format: "cjs",
      strict: true,
      // V8 keeps each file's text, and with one character beyond Latin-1 takes two bytes for every one.
      comments: false,
      minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
      dynamicImportInCjs: false,
      entryFileNames: "[name].js",
      chunkFileNames: "[name]-[hash].js",
    },
  });
  for (const name of ["server", "desk"])
    await buildPlugin(`src/agents/opencode/plugins/${name}.ts`, join(folder, `opencode-${name}.mjs`));
  writeFileSync(join(folder, "package.json"), '{ "type": "commonjs" }\n');
  chmodSync(join(folder, "codetap.js"), 0o755);
  writeNotices(
    folder,
    output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : [])),
  );
}

/**
 * A plugin runs inside its agent, from a copy of this one file. The agent provides the packages that it imports.
 * @param {string} input
 * @param {string} file
 * @returns {Promise<void>}
 */
async function buildPlugin(input, file) {
  await build({
    cwd: ROOT,
    input,
    platform: "node",
    external: ["solid-js", "@opentui/solid"],
    output: { file, format: "esm" },
  });
}

/**
 * @param {string} code
 * @returns {string}
 */
function withShebang(code) {
  return code.startsWith("#!") ? code : `#!/usr/bin/env node\n${code}`;
}
