import { runTool } from "../run.mjs";

/**
 * Writes the library's type declarations.
 * @param {string} folder
 */
export function buildTypes(folder) {
  if (runTool("tsc", ["-p", "src/clients/library", "--outDir", folder]) !== 0)
    throw new Error("The library's types did not build.");
}
