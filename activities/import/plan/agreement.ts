// Checks that the files of one import mean the same by a field.
import type { ImportInput } from '../../../contract/types';
import { isCellColumn } from '../../../lib/mapping/columns';
import { shorten } from '../../../lib/text';
import type { Findings } from '../../common/findings';
import type { ImportFile, Layout } from '../../journal';

type Problems = Pick<Findings, 'problem'>;

/** What one file is like, and all others with the same fields. */
export interface FileKind {
  file: string;
  /** The file's own names, if their order means something. */
  names: string[];
  /** How many of the first fields the options take by position. */
  positions: number;
  /** For each column that `--values binary` stores as the bytes of a type, that type. */
  storedTypes: [column: string, type: string][];
}

/** Names that differ altogether are fine: Hive calls the same fields `_col0` in its older files. */
export function checkPositionsAgree(kinds: FileKind[], findings: Problems): void {
  const earlier = new Map<string, { at: number; file: string }>();
  for (const { file, names, positions } of kinds) {
    for (const [at, name] of names.entries()) {
      const key = name.toLowerCase();
      const other = earlier.get(key) ?? earlier.set(key, { at, file }).get(key)!;
      const isMoved = other.at !== at && names[other.at]?.toLowerCase() !== key;
      if (name === '' || !isMoved || Math.min(at, other.at) >= positions) continue;
      const reason = `"${shorten(name, 100)}" is its field ${at + 1}, and field ${other.at + 1} of ${other.file}`;
      findings.problem(file, reason, "Use the files' own names, in place of $1 or --fields.");
      break;
    }
  }
}

/** A reader of the table could not tell an int's four bytes from a float's, or from half a long. */
export function checkTypesAgree(kinds: FileKind[], findings: Problems): void {
  const earlier = new Map<string, { type: string; file: string }>();
  for (const { file, storedTypes } of kinds) {
    for (const [column, type] of storedTypes) {
      const other = earlier.get(column) ?? earlier.set(column, { type, file }).get(column)!;
      if (other.type === type) continue;
      const reason = `--values binary would store its ${column} as ${type}, and that of ${other.file} as ${other.type}`;
      findings.problem(file, reason, 'Choose one type with a --cell, as by long_bytes.');
      break;
    }
  }
}

/** Files whose headers differ could put one kind of value into two columns, or two into one. */
export function checkHeadersAgree(
  input: ImportInput,
  files: ImportFile[],
  layouts: Layout[],
  findings: Problems,
): void {
  if ((input.mapper ?? input.fields) !== undefined) return;
  const byPosition = input.columns !== undefined;
  const earlier = new Map<string | number, { value: string; file: string }>();
  const seen = new Set<number>();
  for (const file of files.filter(({ layout }) => seen.size < seen.add(layout).size)) {
    const { names = [], columns, cells } = layouts[file.layout]!;
    const made = new Set(cells);
    const own = [...names.entries()].filter(
      ([i, name]) =>
        byPosition || (columns ? isCellColumn(columns[i]!) : made.has(`${input.family}:${name}`)),
    );
    const keyOf = (i: number, name: string): string | number =>
      byPosition ? i : name.toLowerCase();
    const clash = own.find(([i, name]) => {
      const value = earlier.get(keyOf(i, name))?.value ?? name;
      return byPosition
        ? value.toLowerCase() !== name.toLowerCase()
        : value !== name && !names.includes(value);
    });
    if (clash) {
      const other = earlier.get(keyOf(...clash))!;
      const reason = `its header has "${shorten(clash[1], 100)}" where that of ${other.file} has "${shorten(other.value, 100)}"`;
      const remedy = byPosition
        ? 'Map by name with --row-key and --family, or import them apart.'
        : 'Spell them alike, or pass --columns.';
      findings.problem(file.name, reason, remedy);
    }
    for (const [i, value] of own)
      if (!earlier.has(keyOf(i, value))) earlier.set(keyOf(i, value), { value, file: file.name });
  }
}
