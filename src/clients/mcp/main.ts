// The entry that agents start: `codetap mcp` without the rest of the CLI.
import { serveMcp } from "./bridge.ts";

serveMcp(process.argv[2]);
