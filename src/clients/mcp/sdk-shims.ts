// The build puts this in place of the SDK's own shims. Their JSON Schema validator is 300 kB that every bridge would
// load, and serves only elicitation, which we do not use: the daemon checks a tool's arguments.
export { default as process } from "node:process";

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error("The bridge has no JSON Schema validator. See src/clients/mcp/sdk-shims.ts.");
  }
}
