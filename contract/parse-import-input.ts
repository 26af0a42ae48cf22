import { invalidInput } from '../lib/errors';
import { parseColumns, problemInColumns, problemInFamily, UNNAMED } from '../lib/mapping/columns';
import { parseSeparator } from '../lib/records/text/separator';
import { canonicalTableName } from '../lib/table-name';
import { importOperands, importOptions } from './options';
import { parse, schemaOf } from './parse-input';
import type { ImportInput } from './types';

/** The input is kept in the workflow's history and in its memo. */
const MAX_INPUT_CHARS = 100_000;

export const importSchema = schemaOf(importOperands, importOptions);

/** Validates what a caller sent, and spells the table canonically. */
export function parseImportInput(unchecked: unknown): ImportInput {
  const input = parse(importSchema, unchecked);
  if (JSON.stringify(input).length > MAX_INPUT_CHARS) {
    const reason = `its paths and options have more than ${MAX_INPUT_CHARS} characters`;
    throw invalidInput('import', reason, 'Give a directory, or a glob in quotes.');
  }
  checkMapping(input);
  if (input.separator !== undefined) parseSeparator(input.separator);
  encodingOf(input);
  const afterLoad = (['verify', 'compact'] as const).find((name) => input[name]);
  if (input.output !== undefined && afterLoad) {
    const remedy = 'Pass it to load later.';
    throw invalidInput(`--${afterLoad}`, 'with --output nothing is loaded', remedy);
  }
  return { ...input, table: canonicalTableName(input.table) };
}

/** `undefined` if the bytes need no decoding. */
export function encodingOf({ encoding: label }: ImportInput): string | undefined {
  try {
    const { encoding } = new TextDecoder(label);
    return encoding === 'utf-8' ? undefined : encoding;
  } catch {
    const remedy = 'Give a name such as utf-16le, windows-1252 or shift_jis.';
    throw invalidInput(`--encoding ${label}`, 'no such encoding is known', remedy);
  }
}

function checkMapping(input: ImportInput): void {
  const { columns, header, rowKey, family, ignore, mapper } = input;
  const byName = rowKey ?? family ?? ignore;
  if ([columns, byName, mapper].filter((way) => way !== undefined).length !== 1) {
    const remedy = 'Give one of --columns, --header with --row-key and --family, or --mapper.';
    throw invalidInput('import', 'it needs exactly one way to turn fields into cells', remedy);
  }
  if (byName !== undefined && !(header && rowKey && family)) {
    const remedy = 'Give --header, --row-key and --family together.';
    throw invalidInput('import', 'it cannot map the columns by name', remedy);
  }
  if (mapper !== undefined && input.minFields !== undefined) {
    throw invalidInput('--min-fields', 'a mapper gets its records whole', 'Leave it out.');
  }
  const badFamily = family && problemInFamily(family);
  if (badFamily) throw invalidInput('--family', badFamily, 'Give the name alone, without a colon.');
  if (columns === undefined) return;
  const parsed = parseColumns(columns);
  const problem = parsed.includes(UNNAMED) ? 'one of them is empty' : problemInColumns(parsed);
  const remedy = 'Write them as HBASE_ROW_KEY,d:name,- where - ignores a field.';
  if (problem) throw invalidInput('--columns', problem, remedy);
}
