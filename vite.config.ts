import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

function fromEnvironment(name: string): string {
  const value = process.env[name];
  return value === undefined ? "undefined" : JSON.stringify(value);
}

export default defineConfig({
  root: fileURLToPath(new URL("src/clients/web", import.meta.url)),
  plugins: [react()],
  define: {
    CODETAP_VERSION: fromEnvironment("CODETAP_VERSION"),
    CODETAP_BUILD: fromEnvironment("CODETAP_BUILD"),
  },
  build: {
    outDir: fileURLToPath(new URL("dist/web", import.meta.url)),
    emptyOutDir: true,
    // Every browser that the app runs in preloads modules by itself.
    modulePreload: { polyfill: false },
    // The first script lists every other file, so their names count towards its size.
    rolldownOptions: { output: { chunkFileNames: "assets/[hash].js", assetFileNames: "assets/[hash][extname]" } },
  },
});
