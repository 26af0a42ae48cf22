import { invalidInput } from '../../lib/errors';
import { HBaseClient, readRows, type Row, type RowScan } from '../../lib/hbase';
import { MAX_ROW_BYTES, parsePrintableKey } from '../../lib/hfile/format/keys';
import { loadSettings } from '../../lib/settings';
import { canonicalTableName } from '../../lib/table-name';
import { count } from '../../lib/text';
import { settingsOptions, type Flags } from '../options/flags';
import { RowPrinter } from '../output/describe-rows';
import { EXIT, printPiece, tell } from '../output/output';

interface RowsFlags extends Flags {
  key?: string;
  prefix?: string;
  from?: string;
  to?: string;
  limit: number;
  versions: number;
  column?: string[];
  as?: string[];
}

export async function run(name: string, flags: RowsFlags): Promise<number> {
  const table = canonicalTableName(name);
  const printer = new RowPrinter(flags.as ?? []);
  const scan = {
    ...rangeOf(flags),
    columns: columnsOf(flags.column ?? []),
    versions: flags.versions,
    // One more row tells whether the limit has cut the output.
    pageRows: flags.limit + 1,
  };
  const hbase = new HBaseClient(loadSettings(settingsOptions(flags)));
  try {
    const rows = readRows(hbase, table, scan, new AbortController().signal);
    await (flags.json ? printAsJson : printAsText)(rows, flags.limit, printer, table);
    for (const note of printer.notes()) tell(`Note: ${note}`);
    return EXIT.ok;
  } finally {
    hbase.close();
  }
}

async function printAsText(
  rows: AsyncIterable<Row>,
  limit: number,
  printer: RowPrinter,
): Promise<void> {
  let printed = 0;
  for await (const row of rows) {
    if (printed === limit)
      return tell(`${count(limit, 'row')}; raise --limit for those that follow.`);
    if (!(await printPiece(printer.lines(row)))) return;
    printed++;
  }
  tell(`${count(printed, 'row')}.`);
}

/** Prints nothing until all rows are read, so that a failure leaves only the error's object. */
async function printAsJson(
  rows: AsyncIterable<Row>,
  limit: number,
  printer: RowPrinter,
  table: string,
): Promise<void> {
  const pieces: string[] = [];
  let more = false;
  for await (const row of rows) {
    if ((more = pieces.length === limit)) break;
    pieces.push(JSON.stringify(printer.json(row)));
  }
  await printPiece(`{"table":${JSON.stringify(table)},"rows":[`);
  for (const [i, piece] of pieces.entries()) await printPiece(i ? `,${piece}` : piece);
  await printPiece(`],"more":${more}}\n`);
}

function rangeOf({ key, prefix, from, to }: RowsFlags): Pick<RowScan, 'startKey' | 'endKey'> {
  if (key !== undefined) {
    if (key === '') throw invalidInput('--key', 'it is empty', 'Give a row key.');
    return { startKey: hexOf('--key', key), endKey: `${hexOf('--key', key)}00` };
  }
  const [start, end] = [hexOf('--from', from), hexOf('--to', to)];
  if (end !== '' && start >= end) {
    throw invalidInput('--to', 'it is not after --from', 'Give the first row to leave out.');
  }
  const first = hexOf('--prefix', prefix);
  const ends = [end, afterPrefix(first)].filter(Boolean).sort();
  return { startKey: start > first ? start : first, endKey: ends[0] ?? '' };
}

function hexOf(flag: string, text = ''): string {
  const key = parsePrintableKey(text);
  if (key.length < MAX_ROW_BYTES) return key.toString('hex');
  throw invalidInput(flag, 'it is too long to search for', 'Give its start with --prefix.');
}

/** The first key that does not start so. Empty if all later ones do. */
function afterPrefix(hex: string): string {
  const bytes = Buffer.from(hex, 'hex');
  const last = bytes.findLastIndex((byte) => byte < 0xff);
  if (last >= 0) bytes[last]!++;
  return bytes.toString('hex', 0, last + 1);
}

function columnsOf(specs: string[]): RowScan['columns'] {
  const familyOf = (spec: string): string => spec.split(':', 1)[0]!;
  return [...new Set(specs.map(familyOf))].map((family) => ({
    family: parsePrintableKey(family),
    qualifiers: specs.includes(family)
      ? []
      : specs
          .filter((spec) => familyOf(spec) === family)
          .map((spec) => parsePrintableKey(spec.slice(family.length + 1))),
  }));
}
