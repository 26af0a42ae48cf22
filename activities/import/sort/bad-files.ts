// With a quarantine, bad rows and damage are held against their own file.
import { BulkLoadError } from '../../../lib/errors';
import { groupBy, sum } from '../../../lib/lists';
import { NO_SUCH_FAMILY } from '../../../lib/mapping/encoder';
import { claimOfSetAside } from '../../common/job/claim-job';
import { knownFile } from '../../common/job/summarise';
import { toQuarantine } from '../../common/landing/quarantine';
import { MAY_BE_OPTIONS } from '../../common/landing/triage';
import type { ClaimRecord, Failure, ImportPlan, Reading } from '../../journal';
import { claimOf } from '../hand-over';
import { unitOf } from '../input-file';

type SliceOutcome = Reading['slices'][number];

/**
 * The claim that ends the journal if any file is bad. The others are imported by the next.
 * @param readings of all the sort tasks, in input order
 * @param madeNoCell whether that is so of all files, so that any bad row counts
 */
export function claimOfBadFiles(
  { files, rules }: Pick<ImportPlan, 'files' | 'rules'>,
  readings: Reading[],
  madeNoCell = false,
): ClaimRecord | undefined {
  const maxBadRows = madeNoCell ? 0 : rules.maxBadRows;
  const remedy = madeNoCell
    ? 'No other row of it makes a cell.'
    : 'Fix the bad rows, or allow more with --max-bad-rows.';
  const slices = readings.flatMap((reading) => reading.slices);
  const faults = groupBy(slices, ({ number }) => number).flatMap((own) => {
    const file = files[own[0]!.number]!;
    const fault = faultIn(
      own,
      maxBadRows,
      remedy,
      (line) => `${file.name}, ${unitOf(file)} ${file.preambleLines + line + 1}`,
    );
    return fault ? { file, ...fault } : [];
  });
  if (faults.length === 0) return undefined;
  const ofTable = faults.find(({ reason }) => reason.includes(NO_SUCH_FAMILY));
  if (ofTable) {
    const { code, subject, reason } = ofTable;
    return claimOf({ code, subject, reason, remedy: 'Add the family, or correct the mapper.' });
  }
  const places = rules.quarantine!;
  const isProven = places.isProven || sum(readings, (reading) => reading.rowsImported) > 0;
  const bad = faults
    .filter(({ isDamage }) => isDamage || isProven)
    .map(({ file, code, ...words }) =>
      toQuarantine(places, knownFile(file), new BulkLoadError(code, words).message),
    );
  if (bad.length > 0) return claimOfSetAside({ bad, empty: [] });
  const { code, subject, reason } = faults[0]!;
  return claimOf({ code, subject, reason, remedy: MAY_BE_OPTIONS });
}

/** Only the slices count that are known to have started at a record. */
function faultIn(
  slices: SliceOutcome[],
  maxBadRows: number,
  remedy: string,
  placeOf: (line: number) => string,
): (Failure & { isDamage: boolean }) | undefined {
  let [lines, rejected] = [0, 0];
  let first: { subject: string; reason: string } | undefined;
  for (const [
    i,
    { start, failure, firstBadRow, fatal, rowsRejected = 0, ...slice },
  ] of slices.entries()) {
    if (failure) return failure;
    if (i > 0 && slices[i - 1]!.end !== start) return undefined;
    const fault = { code: 'BadRows', isDamage: false } as const;
    first ??= firstBadRow && {
      subject: placeOf(lines + firstBadRow.line),
      reason: firstBadRow.reason,
    };
    if ((rejected += rowsRejected) > maxBadRows) {
      return { ...fault, ...first!, remedy };
    }
    if (fatal)
      return {
        ...fault,
        subject: placeOf(lines + fatal.line),
        reason: fatal.reason,
        remedy: 'Fix it.',
      };
    lines += slice.lines;
  }
  return undefined;
}
