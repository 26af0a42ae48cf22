import type { AnyInput } from './activities';
import { fieldsOf } from './fields';
import { isImport } from './names';
import { parseImportInput } from './parse-import-input';
import { parseInput } from './parse-input';

/** Validates a load or an import, whichever it is. */
export function parseJob(given: unknown): AnyInput {
  return isImport(fieldsOf(given as AnyInput)) ? parseImportInput(given) : parseInput(given);
}
