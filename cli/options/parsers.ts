import { InvalidArgumentError, Option } from 'commander';

type Parser = (text: string, earlier: never) => unknown;

export function option(flags: string, help: string, parse?: Parser): Option {
  const made = new Option(flags, help);
  return parse ? made.argParser(parse as (text: string) => unknown) : made;
}

export function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Gathers repeated `NAME=VALUE` arguments. */
export function collectPairs(text: string, earlier: [string, string][] = []): [string, string][] {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return [...earlier, [text.slice(0, equals), text.slice(equals + 1)]];
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number in digits.');
  return Number(text);
}

export function decimal(text: string): number {
  if (!/^\d{1,9}(\.\d+)?$/.test(text))
    throw new InvalidArgumentError('Give a number such as 5 or 0.5.');
  return Number(text);
}
