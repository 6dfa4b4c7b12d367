import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { JsonSchema } from "../../protocol/run.ts";
import type { ToolReply } from "../../protocol/tools.ts";
import { describeIssue, toJsonSchema, type ToolSchema } from "./host-tools.ts";

/** Checks a run's answers with the caller's own schema, so that refinements count and transforms apply. */
export class AnswerCheck<Data> {
  /** What the schema made of the last answer that passed. */
  data: Data | undefined;
  readonly #schema: ToolSchema<Data>;

  constructor(schema: ToolSchema<Data>) {
    this.#schema = schema;
  }

  describe(): Promise<JsonSchema> {
    return toJsonSchema(this.#schema).catch((error: unknown) => {
      throw new CodeTapError(
        "bad_request",
        `The schema cannot be used (${messageOf(error)}). Give a schema of zod 4 that JSON can express.`,
      );
    });
  }

  /** Never rejects: whatever is wrong is the model's to hear. */
  async check(answer: unknown): Promise<ToolReply> {
    try {
      const checked = await this.#schema["~standard"].validate(answer);
      if (checked.issues) return { text: checked.issues.map(describeIssue).join("; "), isError: true };
      this.data = checked.value;
      return { text: "Valid." };
    } catch (error) {
      return { text: messageOf(error), isError: true };
    }
  }
}
