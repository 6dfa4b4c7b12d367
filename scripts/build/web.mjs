import { readFile, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, gzip } from "node:zlib";
import { build as bundle } from "rolldown";
import { build } from "vite";
import { MANIFEST, ROOT } from "../root.mjs";
import { writeNotices } from "./notices.mjs";
import { filesUnder } from "./stamp.mjs";

const TEXT_FILE = /\.(html|js|css|json|webmanifest|svg|txt)$/;

/**
 * Builds the phone app, with a `.gz` and a `.br` beside each text file.
 * @param {string} folder
 * @param {string} id
 * @returns {Promise<void>}
 */
export async function buildWeb(folder, id) {
  // Under a test runner NODE_ENV is `test`, which would bundle React's development build.
  Object.assign(process.env, { CODETAP_VERSION: MANIFEST.version, CODETAP_BUILD: id, NODE_ENV: "production" });
  const result = await build({
    configFile: join(ROOT, "vite.config.ts"),
    logLevel: "warn",
    build: { outDir: folder, emptyOutDir: true },
  });
  const files = [result].flat().flatMap((part) => ("output" in part ? part.output : []));
  await buildWorker(folder, id);
  writeNotices(
    folder,
    files.flatMap((file) => (file.type === "chunk" ? file.moduleIds : [])),
  );
  await Promise.all(
    filesUnder(folder)
      .filter((file) => TEXT_FILE.test(file))
      .map(compress),
  );
}

/**
 * The service worker is one classic script that names the app's files, so it changes whenever they do.
 * @param {string} folder
 * @param {string} id
 * @returns {Promise<void>}
 */
async function buildWorker(folder, id) {
  const paths = filesUnder(folder).map((file) => `/${relative(folder, file)}`);
  const kept = paths.filter((path) => !/\.html$|-512\.png$/.test(path));
  await bundle({
    input: join(ROOT, "src/clients/web/worker/main.ts"),
    transform: { define: { CODETAP_BUILD: JSON.stringify(id), CODETAP_FILES: JSON.stringify(kept) } },
    output: { file: join(folder, "sw.js"), format: "iife", minify: true },
  });
}

/**
 * @param {string} file
 * @returns {Promise<void>}
 */
async function compress(file) {
  const content = await readFile(file);
  await writeFile(`${file}.gz`, await promisify(gzip)(content, { level: 9 }));
  await writeFile(`${file}.br`, await promisify(brotliCompress)(content));
}
