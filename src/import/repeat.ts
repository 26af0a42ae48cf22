import type { Location } from '../hdfs';
import type { ImportPlan, Journal, Receipt, TextFile } from '../journal';
import type { StepContext } from '../load/cluster';
import type { Findings } from '../load/findings';
import type { FileReport } from '../workflows/types';
import { hasSameContents } from './text-source';
import type { FoundFile } from './walk';

/** A finished journal. */
export interface Earlier {
  journal: Journal;
  receipt: Receipt;
}

interface Sorted {
  fresh: FoundFile[];
  repeats: FileReport[];
  /** The last run that took any of the repeats. */
  vouching?: Earlier;
}

/** Tells the files that earlier runs have put into the table, or into the output, from the rest. */
export async function setAsideImported(
  { signal }: StepContext,
  found: FoundFile[],
  history: Earlier[],
  output: Location | undefined,
  findings: Findings,
): Promise<Sorted> {
  // An output directory that has been removed can be written again, since the table is untouched.
  const outputId = (await output?.fs.stat(output.path, signal))?.fileId;
  const counted = history.filter(({ receipt }) => {
    if (receipt.outcome === 'written')
      return outputId !== undefined && receipt.outputId === outputId;
    return (
      receipt.outcome === 'loaded' ||
      (receipt.outcome === 'discarded' && receipt.identities.length > 0)
    );
  });
  const taken = new Map<string, { file: TextFile; by: Earlier }>();
  for (const by of counted) {
    const { files }: ImportPlan = await by.journal.plan.require();
    for (const file of files) taken.set(file.identity, { file, by });
  }

  const sorted: Sorted = { fresh: [], repeats: [] };
  const vouchers = new Set<Earlier>();
  for (const candidate of found) {
    const { uri, status, identity } = candidate;
    const { file, by } = taken.get(identity) ?? {};
    if (!file || !by) sorted.fresh.push(candidate);
    else if (by.receipt.outcome === 'discarded' || !hasSameContents(file, status)) {
      const reason =
        by.receipt.outcome === 'discarded'
          ? 'an import that was discarded had already loaded some of its rows'
          : `it was imported at ${by.receipt.finishedAt}, and has been changed in place since`;
      findings.problem(
        uri,
        reason,
        'Take it out of the inputs, or pass --key with a new value to import all of it again.',
      );
    } else {
      const reason = `already imported at ${by.receipt.finishedAt}`;
      sorted.repeats.push({ path: uri, outcome: 'skipped', sizeBytes: status.sizeBytes, reason });
      vouchers.add(by);
    }
  }
  return { ...sorted, vouching: counted.findLast((earlier) => vouchers.has(earlier)) };
}
