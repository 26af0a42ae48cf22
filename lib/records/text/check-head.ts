// Matches the top of a file with the options. Where they do not fit, it names the option that would.
import { isUtf8 } from 'node:buffer';
import { problemInCount } from '../../mapping/column-encoder';
import {
  columnsByName,
  problemInColumns,
  fieldsNeeded,
  indexOfName,
  isCellColumn,
  isSameName,
  parseColumns,
  qualifierOf,
} from '../../mapping/columns';
import type { Dialect } from './scanner';
import { invalidInput } from '../../errors';
import type { Layout, TextFile } from '../../../activities/journal';
import { count, shorten } from '../../text';
import type { ImportInput } from '../../../contract/types';
import type { Head, HeadRecord } from './head';
import { COMMA, parseSeparator, spellSeparator, TAB, USUAL_SEPARATORS } from './separator';

/** How far down a header or a first row is sought, to say how many lines to skip. */
const RECORDS_TO_TRY = 20;
const QUOTE = 0x22;
const SPACE = 0x20;

interface CheckedHead extends Pick<TextFile, 'preambleBytes' | 'preambleLines'> {
  layout: Layout;
  /** A clause about the file, with a remedy. */
  doubt?: string;
}

/** `undefined` if the file has no rows. */
export async function checkHead(
  name: string,
  head: Head,
  input: ImportInput,
): Promise<CheckedHead | undefined> {
  const { header, skipLines = 0, maxBadRows = 0 } = input;
  const dialect = dialectOf(name, head, input);
  const columns = input.columns === undefined ? undefined : parseColumns(input.columns);
  const records = await head.records(dialect, skipLines, header ? 2 : 1, RECORDS_TO_TRY);
  const [first] = records;
  if (!first) return undefined;

  const leastOf = (named: string[] | undefined): number | undefined =>
    named && input.minFields && fieldsNeeded(named, input.minFields);
  const problemIn = (record: HeadRecord): string | undefined =>
    record.problem ??
    (columns &&
      problemInCount(
        record.fields.length,
        columns.length,
        header ? undefined : leastOf(columns),
      )) ??
    (header ? problemInHeader(record, input) : undefined);
  const problem =
    problemIn(first) ??
    (header && titleLines(records) ? 'it looks like a title, not a header' : undefined);
  // Without a header, a first row that is bad on its own counts like any other.
  if (problem && (header || maxBadRows === 0 || records.every(problemIn))) {
    const advice = await adviceFor(head, dialect, input, (record) => !problemIn(record));
    if (advice || header || maxBadRows === 0) {
      const otherwise = header
        ? 'Check the options against the file.'
        : 'Check --columns, or allow bad rows with --max-bad-rows.';
      throw invalidInput(`${name}, line ${first.line + 1}`, problem, advice ?? otherwise);
    }
  }

  const row = records[header ? 1 : 0];
  if (!row) return undefined;
  const names = header ? namesIn(first) : undefined;
  const { end, nextLine } = header ? first : await head.after(skipLines);
  const meant = columns ?? (names && namedColumns(names, input));
  return {
    layout: { ...dialect, columns: meant, names, minFields: leastOf(meant) },
    preambleBytes: end,
    preambleLines: nextLine,
    doubt: doubtAbout(dialect, header ? undefined : columns, records, row),
  };
}

function dialectOf(name: string, { packing }: Head, input: ImportInput): Dialect {
  const format = input.format ?? (/\.csv(\.gz)?$/i.test(name) ? 'csv' : 'tsv');
  if (input.separator === undefined) return { format, separator: format === 'csv' ? COMMA : TAB };
  const separator = parseSeparator(input.separator);
  const isText = format === 'csv' || packing.encoding !== undefined;
  if ((isText && separator > 0x7f) || (format === 'csv' && separator === QUOTE)) {
    const reason = `${spellSeparator(separator)} can be part of a value here, and so cannot separate fields`;
    throw invalidInput(name, reason, 'Pass --format tsv, without --encoding.');
  }
  return { format, separator };
}

function namesIn({ fields }: HeadRecord): string[] {
  return fields.map((field) => field.toString().trim());
}

function namedColumns(
  names: string[],
  { rowKey, family, ignore }: ImportInput,
): string[] | undefined {
  return rowKey && family ? columnsByName(names, { rowKey, family, ignore }) : undefined;
}

function problemInHeader(record: HeadRecord, input: ImportInput): string | undefined {
  if (input.columns !== undefined) return undefined;
  if (!record.fields.every((field) => isUtf8(field))) {
    return 'the header is not UTF-8; name its encoding, as with --encoding windows-1252';
  }
  const names = namesIn(record);
  const { rowKey, ignore = [] } = input;
  const lacking = [rowKey ?? [], ignore].flat().find((name) => indexOfName(names, name) < 0);
  const listed = shorten(names.map((name) => JSON.stringify(name)).join(', '), 300);
  if (lacking) return `the header has no column "${lacking}", only ${listed}`;
  const isJoined =
    names.length === 1 && USUAL_SEPARATORS.some((s) => record.fields[0]!.includes(s));
  if (isJoined && input.separator === undefined) return `the header has only one column, ${listed}`;
  const seen = new Set<string>();
  const twice = names.find((name) => name && seen.size === seen.add(name).size);
  if (twice) return `the header has "${twice}" twice, which only --columns can tell apart`;
  const columns = namedColumns(names, input);
  const problem = columns && problemInColumns(columns);
  return problem && `by the header, ${problem}`;
}

/** A spreadsheet pads a title with separators, so it can have the right number of fields. */
function titleLines(records: HeadRecord[]): number | undefined {
  return isTitle(records[0]!) ? records.find((record) => !isTitle(record))?.line : undefined;
}

function isTitle({ fields }: HeadRecord): boolean {
  return fields.every((field, index) => index === 0 || field.length === 0);
}

/** The options with which some record near the top would fit. */
async function adviceFor(
  head: Head,
  given: Dialect,
  { skipLines = 0 }: ImportInput,
  fits: (record: HeadRecord) => boolean,
): Promise<string | undefined> {
  const formats = new Set([given.format, 'csv'] as const);
  const separators = new Set([given.separator, ...USUAL_SEPARATORS]);
  const found: { dialect: Dialect; index: number; line: number }[] = [];
  for (const format of formats) {
    for (const separator of separators) {
      const records = await head.records({ format, separator }, skipLines, 0, RECORDS_TO_TRY);
      const index = records.findIndex((record) => fits(record) && !isTitle(record));
      if (index >= 0)
        found.push({ dialect: { format, separator }, index, line: records[index]!.line });
    }
  }
  const [best] = found.sort((a, b) => a.index - b.index);
  if (!best) return undefined;
  const { dialect, index, line } = best;
  const options = [
    ...(dialect.format === given.format ? [] : ['--format csv']),
    ...(dialect.separator === given.separator
      ? []
      : [`--separator ${spellSeparator(dialect.separator)}`]),
    ...(index === 0 ? [] : [`--skip-lines ${line}`]),
  ].join(' ');
  if (index === 0) return `It fits with ${options}.`;
  return `If the first ${line === 1 ? 'line is' : `${count(line, 'line')} are`} a title, pass ${options}.`;
}

/** What is legal, and seldom meant. */
function doubtAbout(
  { format }: Dialect,
  unheadedColumns: string[] | undefined,
  records: HeadRecord[],
  row: HeadRecord,
): string | undefined {
  const isQuoted = (field: Buffer): boolean =>
    field.length > 1 && field[0] === QUOTE && field.at(-1) === QUOTE;
  if (format === 'tsv' && row.fields.some(isQuoted)) {
    return 'it is read as TSV, so the quotes around its values are kept. --format csv removes them';
  }
  const isHeader = (record: HeadRecord): boolean =>
    unheadedColumns?.every(
      (column, i) =>
        !isCellColumn(column) ||
        isSameName(qualifierOf(column) || column, String(record.fields[i])),
    ) ?? false;
  const header = records.find(isHeader);
  if (header) {
    const options = header === row ? '--header' : `--skip-lines ${header.line} --header`;
    return `line ${header.line + 1} looks like a header, and is imported as a row. ${options} leaves it out`;
  }
  const lines = unheadedColumns && titleLines(records);
  if (lines) {
    return `its first row has only one value. If that is a title, --skip-lines ${lines} leaves it out`;
  }
  if (row.fields.length > 1 && row.fields.slice(1).every((field) => field[0] === SPACE)) {
    return 'a space follows each separator, and is kept in the values. Remove it from the file, or trim it in a mapper';
  }
  return undefined;
}
