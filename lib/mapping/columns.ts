// What each field of a record means, in the words of ImportTsv's `importtsv.columns`.
import { MAX_FAMILY_BYTES } from '../hfile/format/keys';

export const ROW_KEY = 'HBASE_ROW_KEY';
export const TIMESTAMP = 'HBASE_TS_KEY';
export const TTL = 'HBASE_CELL_TTL';
export const IGNORED = '-';
/** A column that the header does not name, as spreadsheets leave behind. It must stay empty. */
export const UNNAMED = '';

const SPECIAL = [ROW_KEY, TIMESTAMP, TTL];
const UNSUPPORTED = new Map([
  ['HBASE_CELL_VISIBILITY', 'visibility labels'],
  ['HBASE_ATTRIBUTES_KEY', 'operation attributes'],
]);

export function isCellColumn(column: string): boolean {
  return column.includes(':');
}

export function familyOf(column: string): string {
  return column.slice(0, column.indexOf(':'));
}

export function qualifierOf(column: string): string {
  return column.slice(column.indexOf(':') + 1);
}

/** Gives every cell's column a colon. */
export function parseColumns(spec: string): string[] {
  return spec.split(',').map((text) => {
    const column = text.trim();
    if (column === IGNORED || column === UNNAMED || isCellColumn(column)) return column;
    return reserved(column) ?? `${column}:`;
  });
}

export function columnsByName(
  names: string[],
  rowKey: string,
  family: string,
  ignore: string[] = [],
): string[] {
  const columns = names.map((name) => name && (reserved(name) ?? `${family}:${name}`));
  for (const name of ignore) columns[indexOfName(names, name)] = IGNORED;
  columns[indexOfName(names, rowKey)] = ROW_KEY;
  return [...columns];
}

/** How many fields a row needs to reach its key, timestamp and TTL, and at least `least`. */
export function fieldsNeeded(columns: string[], least: number): number {
  const lastSpecial = columns.findLastIndex((column) => SPECIAL.includes(column));
  return Math.min(columns.length, Math.max(least, lastSpecial + 1));
}

/** Letter case counts only where it tells two names apart. */
export function indexOfName(names: string[], wanted: string): number {
  const exact = names.indexOf(wanted.trim());
  return exact >= 0 ? exact : names.findIndex((name) => isSameName(name, wanted));
}

export function isSameName(a: string, b: string): boolean {
  const plain = (name: string): string => name.trim().normalize().toLowerCase();
  return plain(a) === plain(b);
}

/** As a clause about the columns. */
export function problemInColumns(columns: string[]): string | undefined {
  const seen = new Set<string>();
  for (const column of columns) {
    const unsupported = UNSUPPORTED.get(column);
    if (unsupported) return `${column} is not supported, because ${unsupported} cannot be imported`;
    if (column === IGNORED || column === UNNAMED) continue;
    if (seen.has(column)) return `${column} comes twice`;
    seen.add(column);
    const problem = isCellColumn(column) && problemInFamily(familyOf(column));
    if (problem) return problem;
  }
  if (!seen.has(ROW_KEY)) return `${ROW_KEY} is missing`;
  return columns.some(isCellColumn) ? undefined : 'no column makes a cell';
}

/** By the rules of HBase's ColumnFamilyDescriptorBuilder. */
export function problemInFamily(family: string): string | undefined {
  const isLegal =
    /^[^.:/\\\p{Cc}][^:/\\\p{Cc}]*$/u.test(family) &&
    family !== 'recovered.edits' &&
    Buffer.byteLength(family) <= MAX_FAMILY_BYTES;
  return isLegal ? undefined : `${JSON.stringify(family)} is not a legal family name`;
}

function reserved(name: string): string | undefined {
  return [...SPECIAL, ...UNSUPPORTED.keys()].find((word) => isSameName(word, name));
}
