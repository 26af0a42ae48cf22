import { sum } from '../../../lib/lists';
import { count } from '../../../lib/text';
import type {
  BadRow,
  ClaimRecord,
  Failure,
  ImportOutcome,
  Journal,
  Reading,
  ImportFile,
} from '../../journal';
import { claimOf } from '../hand-over';
import { unitOf } from '../input-file';
import { claimOfBadFiles } from './bad-files';
import { linesBefore } from './slices';

const NOTHING_LOADED = 'Nothing was loaded.';

/** The claim that ends the import, if the sort tasks that have finished call for that. */
export async function findEnding(
  journal: Journal,
  sorts: (ImportOutcome | undefined)[],
  proven: Reading[],
): Promise<ClaimRecord | undefined> {
  const failure = sorts.find((outcome) => outcome?.failure)?.failure;
  if (failure) return claimOf(failure);
  const readings = sorts.flatMap((outcome) => outcome?.reading ?? []);
  if (!readings.some(({ rowsRejected, stop }) => rowsRejected > 0 || stop)) return undefined;
  const { maxBadRows, quarantine } = await journal.importLog.rules.require();
  if (!quarantine) {
    const tooMany = await findFailure(journal, proven, maxBadRows);
    return tooMany && claimOf(tooMany);
  }
  // Waiting for all tasks finds all bad files at once.
  if (readings.length < sorts.length) return undefined;
  return claimOfBadFiles(await journal.plan.require(), readings);
}

async function findFailure(
  journal: Journal,
  proven: Reading[],
  maxBadRows: number,
): Promise<Failure | undefined> {
  const rejected = sum(proven, (reading) => reading.rowsRejected);
  const fatal = proven.at(-1)?.stop?.fatal;
  if (rejected <= maxBadRows && !fatal) return undefined;
  const { files } = await journal.plan.require();
  if (rejected <= maxBadRows) {
    const remedy = `${NOTHING_LOADED} Fix it: where it ends is not known, so it cannot be passed over.`;
    return badRows(files, proven, proven.length - 1, fatal!, remedy);
  }
  const remedy =
    maxBadRows === 0
      ? `${NOTHING_LOADED} Fix it, or allow bad rows with --max-bad-rows.`
      : `This is the first of more than ${count(maxBadRows, 'bad row')}. ${NOTHING_LOADED} Fix them, or raise --max-bad-rows.`;
  return firstBadRow(files, proven, remedy);
}

/** For an import that has read all its rows and made no cell. */
export function noCells(source: string, files: ImportFile[], readings: Reading[]): Failure {
  if (readings.some((reading) => reading.rowsRejected > 0)) {
    const remedy = `No other row made a cell. ${NOTHING_LOADED} Check the options.`;
    return firstBadRow(files, readings, remedy);
  }
  const remedy =
    'Check the files, and --skip-empty, --on-null or the mapper. If that can be right, pass --allow-empty.';
  return { code: 'NoFiles', subject: source, reason: 'none of its rows makes a cell', remedy };
}

function firstBadRow(files: ImportFile[], readings: Reading[], remedy: string): Failure {
  const place = readings.findIndex((reading) => reading.firstBadRow);
  return badRows(files, readings, place, readings[place]!.firstBadRow!, remedy);
}

function badRows(
  files: ImportFile[],
  readings: Reading[],
  place: number,
  row: BadRow,
  remedy: string,
): Failure {
  const file = files[readings[place]!.slices[row.slice]!.number]!;
  const line = linesBefore(readings, files)[place]![row.slice]! + row.line + 1;
  return {
    code: 'BadRows',
    subject: `${file.name}, ${unitOf(file)} ${line}`,
    reason: row.reason,
    remedy,
  };
}
