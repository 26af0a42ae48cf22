import { LINES, type Dialect, type RecordScanner } from './scanner';
import { scannerOver } from './syntax-scanner';

const QUOTE = Buffer.from('"');
/** With this much to go by, the better guess is taken however poor it is. */
const ENOUGH_BYTES = 4 * 1024 * 1024;

/**
 * Guesses where the first record after the start of `bytes` begins; `undefined` if that takes more
 * bytes. In CSV a line end may be inside quotes, which only a scan from the top of the file can
 * tell for sure. So the caller must check the guess against where the previous range ended.
 */
export function guessRecordStart(
  dialect: Dialect,
  fieldCount: number | undefined,
  bytes: Buffer,
  ended: boolean,
): number | undefined {
  const { recordSeparator, escape } = dialect.syntax ?? {};
  const lines = scannerOver({ ...LINES, syntax: { recordSeparator, escape } }, bytes, ended);
  if (!lines.next()) return undefined;
  const ifOutside = lines.offset;
  if (dialect.format !== 'csv') return ifOutside;

  const quoted = scannerOver(dialect, Buffer.concat([QUOTE, bytes.subarray(ifOutside)]), ended);
  const ifInside = quoted.next() && !quoted.problem ? ifOutside + quoted.offset - 1 : undefined;
  const tallyFrom = (start: number): Tally =>
    tally(scannerOver(dialect, bytes.subarray(start), ended), fieldCount);
  const asInside = ifInside === undefined ? undefined : tallyFrom(ifInside);
  // A bare quote may be a closing one, unless the file has such quotes either way.
  const mayBeBare = !asInside || asInside.bare > 0;
  const rate = ({ all, strict, bare }: Tally): number =>
    all > 0 ? (strict + (mayBeBare ? bare : 0)) / all : Number(ended);
  const [outside, inside] = [rate(tallyFrom(ifOutside)), asInside ? rate(asInside) : 0];
  if (Math.max(outside, inside) <= 0.5 && !ended && bytes.length < ENOUGH_BYTES) return undefined;
  return inside > outside ? ifInside : ifOutside;
}

/** How many records there are, and how many of them are good without and with a bare quote. */
interface Tally {
  all: number;
  strict: number;
  bare: number;
}

function tally(records: RecordScanner, fieldCount: number | undefined): Tally {
  const found = { all: 0, strict: 0, bare: 0 };
  while (records.next()) {
    if (records.isBlank) continue;
    found.all++;
    if (records.problem || records.fieldCount !== (fieldCount ?? records.fieldCount)) continue;
    found[records.hasBareQuote ? 'bare' : 'strict']++;
  }
  return found;
}
