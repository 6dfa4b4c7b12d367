import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import type { Obstacle } from "../../../protocol/task.ts";

const MOST_NAMED = 10;

/** A landing that did not happen. */
export class Obstructed extends CodeTapError {
  readonly obstacle: Obstacle;

  constructor(obstacle: Obstacle) {
    super("conflict", [obstacle.text, ...listed(obstacle.files)].join("\n"));
    this.obstacle = obstacle;
  }
}

export function obstacleOf(error: unknown): Obstacle {
  return error instanceof Obstructed ? error.obstacle : { kind: "refused", text: messageOf(error), files: [] };
}

/** As indented lines of a message. */
export function listed(names: string[]): string[] {
  const more = names.length > MOST_NAMED ? [`and ${names.length - MOST_NAMED} more`] : [];
  return [...names.slice(0, MOST_NAMED), ...more].map((name) => `  ${name}`);
}
