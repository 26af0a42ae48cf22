import { invalidInput } from '../errors';
import { flagOf } from '../text';
import type { ReadOptions } from './types';

/** Those that say how delimited text is divided. */
export const SYNTAX_OPTIONS = ['separator', 'recordSeparator', 'escape', 'null'] as const;
export const TEXT_OPTIONS = [...SYNTAX_OPTIONS, 'encoding', 'skipLines'] as const;

/** Throws if one of these options is given for a file whose format would have to ignore it. */
export function refuseOptions(
  fileName: string,
  title: string,
  options: ReadOptions,
  unusable: readonly (keyof ReadOptions)[],
): void {
  const given = unusable.find((name) => options[name] !== undefined);
  if (given === undefined) return;
  const flag = flagOf(given);
  const remedy = `Leave out ${flag}, or import the files that need it apart.`;
  throw invalidInput(fileName, `it is ${title}, which has no use for ${flag}`, remedy);
}
