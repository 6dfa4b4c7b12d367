import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import type { Obstacle } from "../../../protocol/task.ts";
import { listed } from "../../worktrees/unsaved.ts";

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
