// Parsers for the values of options.
import { InvalidArgumentError } from "commander";

export function seconds(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text))))
    throw new InvalidArgumentError("Give a number of seconds above 0.");
  return Number(text);
}

export function positiveCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > 1000) throw new InvalidArgumentError("Give a number from 1 to 1000.");
  return Number(text);
}

/** For an option that can be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
