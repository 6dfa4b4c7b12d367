/** Matches a variable whose whole name fits one of these patterns. */
export function anyOf(...patterns: string[]): RegExp {
  return new RegExp(`^(${patterns.join("|")})$`);
}
