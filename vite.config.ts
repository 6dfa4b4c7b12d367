import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

function fromEnvironment(name: string): string {
  const value = process.env[name];
  return value === undefined ? "undefined" : JSON.stringify(value);
}

/**
 * With this first line, Chromium compiles the first screen's code on another thread while it loads, and not on the
 * page's thread at each first call. Vite's own banner option would not stay the first line.
 */
const compileEagerly: Plugin = {
  name: "compile-eagerly",
  generateBundle: {
    order: "post",
    handler(_, bundle) {
      for (const file of Object.values(bundle))
        if (file.type === "chunk" && file.isEntry) file.code = `//# allFunctionsCalledOnLoad\n${file.code}`;
    },
  },
};

export default defineConfig({
  root: fileURLToPath(new URL("src/clients/web", import.meta.url)),
  plugins: [react(), compileEagerly],
  define: {
    CODETAP_VERSION: fromEnvironment("CODETAP_VERSION"),
    CODETAP_BUILD: fromEnvironment("CODETAP_BUILD"),
  },
  build: {
    outDir: fileURLToPath(new URL("dist/web", import.meta.url)),
    emptyOutDir: true,
  },
});
