/** A command line without the options that match, each as its flag and values joined by spaces. */
export function withoutOptions(args: string[], unwanted: RegExp): string[] {
  const options: string[][] = [];
  for (const arg of args) {
    if (arg.startsWith("-") || options.length === 0) options.push([]);
    options.at(-1)?.push(arg);
  }
  return options.filter((option) => !unwanted.test(option.join(" "))).flat();
}
