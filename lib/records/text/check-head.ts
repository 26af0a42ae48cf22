// Matches the top of a file with the options. Where they do not fit, it names the option that would.
import { isUtf8 } from 'node:buffer';
import { invalidInput } from '../../errors';
import { groupBy } from '../../lists';
import { count, shorten } from '../../text';
import { TYPES } from '../../values/types';
import type { FieldNeeds, FileHead, InputBytes, ReadOptions } from '../types';
import { Head, type HeadRecord } from './head';
import { CR, LF, QUOTE, type Dialect } from './scanner';
import {
  COMMA,
  HIVE_SEPARATOR,
  parseSyntax,
  spellSeparator,
  TAB,
  USUAL_SEPARATORS,
} from './separator';

/** How far down a header or a first row is sought, to say how many lines to skip. */
const RECORDS_TO_TRY = 20;
const SPACE = 0x20;
const HIVE_NULL = '\\N';
const DEFAULT_SEPARATORS: Record<string, number> = { csv: COMMA, tsv: TAB, hive: HIVE_SEPARATOR };

export async function readHead(
  file: InputBytes,
  firstBytes: Buffer,
  options: ReadOptions,
  needs: FieldNeeds,
): Promise<FileHead | undefined> {
  const { header, skipLines = 0, maxBadRows = 0 } = options;
  const head = await Head.read(file, firstBytes, options.encoding);
  const problemIn = (record: HeadRecord): string | undefined =>
    record.problem ??
    (header
      ? problemInHeader(record, options, needs)
      : needs.problemIn(record.fields.length, undefined));
  const given = dialectOf(file.name, options);
  const mayChoose = given.format === 'csv' && options.separator === undefined;
  const { dialect, remark } = mayChoose
    ? await chooseSeparator(head, given, options, problemIn)
    : { dialect: given };
  const records = await head.records(dialect, skipLines, header ? 2 : 1, RECORDS_TO_TRY);
  const [first] = records;
  if (!first) return undefined;

  const problem =
    problemIn(first) ??
    (header && titleLines(records) ? 'it looks like a title, not a header' : undefined);
  // Without a header, a first row that is bad on its own counts like any other.
  if (problem && (header || maxBadRows === 0 || records.every(problemIn))) {
    const advice = await adviceFor(head, dialect, skipLines, (record) => !problemIn(record));
    if (advice || header || maxBadRows === 0) {
      const otherwise = header
        ? 'Check the options against the file.'
        : `Check ${needs.names ? 'the options' : '--columns'}, or allow bad rows with --max-bad-rows.`;
      throw invalidInput(
        `${file.name}, line ${first.line + 1}`,
        problem,
        adviceForJson(first) ?? advice ?? otherwise,
      );
    }
  }

  if (header && records.length < 2) return undefined;
  const { end, nextLine } = header ? first : await head.after(skipLines);
  const names = header ? namesIn(first) : undefined;
  const [usual] = groupBy(records, ({ fields }) => fields.length).sort(
    (a, b) => b.length - a.length,
  )[0]!;
  const doubt = header
    ? doubtAbout(dialect, records.slice(1))
    : doubtAbout(dialect, records, needs);
  return {
    layout: { ...dialect, names },
    framing: { ...head.source.packing, preambleBytes: end, preambleLines: nextLine },
    fields: (names ?? usual!.fields.map(() => '')).map((name) => ({ name, type: TYPES.string })),
    doubt: [remark, doubt].filter(Boolean).join('. Besides, ') || undefined,
  };
}

function dialectOf(name: string, options: ReadOptions): Dialect {
  const { format } = options;
  const { separator: bytes, ...rest } = parseSyntax(options);
  const separator = bytes?.charCodeAt(0) ?? DEFAULT_SEPARATORS[format]!;
  const isText = format === 'csv' || options.encoding !== undefined;
  if (
    (isText && separator > 0x7f && bytes?.length === 1) ||
    (format === 'csv' && bytes?.includes('"'))
  ) {
    const reason = `${spellSeparator(bytes)} can be part of a value here, and so cannot separate fields`;
    throw invalidInput(name, reason, 'Pass --format tsv, without --encoding.');
  }
  const syntax = {
    ...rest,
    separator: bytes?.length === 1 ? undefined : bytes,
    // That is CSV's own way.
    escape: format === 'csv' && rest.escape === QUOTE ? undefined : rest.escape,
    null: rest.null ?? (format === 'hive' ? HIVE_NULL : undefined),
  };
  const isPlain = Object.values(syntax).every((part) => part === undefined);
  return isPlain ? { format, separator } : { format, separator, syntax };
}

/** Spreadsheets in much of the world save CSV with semicolons. Commas are kept wherever they fit. */
async function chooseSeparator(
  head: Head,
  commas: Dialect,
  { header, skipLines = 0, maxBadRows = 0 }: ReadOptions,
  problemIn: (record: HeadRecord) => string | undefined,
): Promise<{ dialect: Dialect; remark?: string }> {
  const top = (separator: number): Promise<HeadRecord[]> =>
    head.records({ ...commas, separator }, skipLines, separator === COMMA ? 1 : 0, RECORDS_TO_TRY);
  const fits = (records: HeadRecord[]): boolean =>
    records
      .slice(0, header || maxBadRows === 0 ? 1 : undefined)
      .some((record) => !problemIn(record));
  const others: number[] = [];
  for (const separator of USUAL_SEPARATORS.filter((other) => other !== COMMA)) {
    const records = await top(separator);
    const divided = records.filter(
      ({ fields }) => fields.length > 1 && fields.length === records[0]!.fields.length,
    );
    if (fits(records) && 2 * divided.length > records.length) others.push(separator);
  }
  const [separator] = others;
  if (separator === undefined) return { dialect: commas };
  const other = spellSeparator(separator);
  const withCommas = await top(COMMA);
  if (withCommas.length === 0) return { dialect: commas };
  if (fits(withCommas)) {
    return {
      dialect: commas,
      remark: `it is read with commas between its fields, though ${other} would fit too. --separator chooses`,
    };
  }
  if (others.length > 1) return { dialect: commas };
  return {
    dialect: { ...commas, separator },
    remark: `it is read with ${other} between its fields, since commas do not fit`,
  };
}

function adviceForJson({ raw }: HeadRecord): string | undefined {
  return /^\s*\{\s*"/.test(raw.toString('latin1', 0, 100))
    ? 'If it is JSON Lines, pass --format jsonl.'
    : undefined;
}

function namesIn({ fields }: HeadRecord): string[] {
  return fields.map((field) => field.toString().trim());
}

function problemInHeader(
  record: HeadRecord,
  { separator }: ReadOptions,
  needs: FieldNeeds,
): string | undefined {
  const { fields } = record;
  const names = namesIn(record);
  const problem = needs.problemIn(names.length, names);
  if (needs.isByPosition) return problem;
  if (!fields.every((field) => isUtf8(field))) {
    return 'the header is not UTF-8; name its encoding, as with --encoding windows-1252';
  }
  const isJoined = names.length === 1 && USUAL_SEPARATORS.some((s) => fields[0]!.includes(s));
  if (!isJoined || separator !== undefined) return problem;
  return problem ?? `the header has only one column, ${shorten(JSON.stringify(names[0]), 300)}`;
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
  skipLines: number,
  fits: (record: HeadRecord) => boolean,
): Promise<string | undefined> {
  const formats = new Set([given.format, 'csv']);
  const separators = new Set([given.separator, ...USUAL_SEPARATORS]);
  let best: (Dialect & { index: number; line: number }) | undefined;
  for (const format of formats) {
    for (const separator of separators) {
      const records = await head.records(
        { ...given, format, separator },
        skipLines,
        0,
        RECORDS_TO_TRY,
      );
      const index = records.findIndex((record) => fits(record) && !isTitle(record));
      if (index < 0 || (best && best.index <= index)) continue;
      best = { format, separator, index, line: records[index]!.line };
    }
  }
  if (!best) return undefined;
  const { format, separator, index, line } = best;
  const options = [
    ...(format === given.format ? [] : ['--format csv']),
    ...(separator === given.separator ? [] : [`--separator ${spellSeparator(separator)}`]),
    ...(index === 0 ? [] : [`--skip-lines ${line}`]),
  ].join(' ');
  if (index === 0) return `It fits with ${options}.`;
  return `If the first ${line === 1 ? 'line is' : `${count(line, 'line')} are`} a title, pass ${options}.`;
}

/** @param needs only for a file without a header, whose first rows may be a header or a title */
function doubtAbout(
  { format, syntax }: Dialect,
  rows: HeadRecord[],
  needs?: FieldNeeds,
): string | undefined {
  const row = rows[0]!;
  const isQuoted = (field: Buffer): boolean =>
    field.length > 1 && field[0] === QUOTE && field.at(-1) === QUOTE;
  if (format === 'tsv' && row.fields.some(isQuoted)) {
    return 'it is read as TSV, so the quotes around its values are kept. --format csv removes them';
  }
  if (
    syntax?.null === undefined &&
    rows.some(({ fields }) =>
      fields.some((field) => field.length === 2 && String(field) === HIVE_NULL),
    )
  ) {
    return `it has the value ${HIVE_NULL}, which is imported as those two characters. --null '${HIVE_NULL}' reads it as NULL`;
  }
  if (syntax?.recordSeparator && rows.slice(1).some(({ raw }) => raw[0] === LF || raw[0] === CR)) {
    return 'a line break follows the record separator, and is kept in the next value. Add it to --record-separator';
  }
  if (needs && !needs.isByPosition && row.fields.length === 1 && adviceForJson(row)) {
    return 'each line is read as one field of text. --format jsonl reads the fields of the JSON';
  }
  const header = rows.find(({ fields }) => needs?.looksLikeHeader(fields.map(String)));
  if (header) {
    const options = header === row ? '--header' : `--skip-lines ${header.line} --header`;
    return `line ${header.line + 1} looks like a header, and is imported as a row. ${options} leaves it out`;
  }
  const lines = needs?.isByPosition && titleLines(rows);
  if (lines) {
    return `its first row has only one value. If that is a title, --skip-lines ${lines} leaves it out`;
  }
  if (row.fields.length > 1 && row.fields.slice(1).every((field) => field[0] === SPACE)) {
    return 'a space follows each separator, and is kept in the values. Remove it from the file, or trim it in an expression or a mapper';
  }
  return undefined;
}
