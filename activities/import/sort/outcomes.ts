import type { ImportHead, ImportOutcome, Journal, LoggedRound } from '../../journal';

export type ImportRound = LoggedRound<ImportHead>;

interface Ledger {
  /** The outcome that counts for each task of the first round; `undefined` while there is none. */
  sorts: (ImportOutcome | undefined)[];
  /** Of the rounds that merge and write. */
  later: (ImportOutcome | undefined)[];
  first: ImportRound;
}

/** Reads the outcomes of an import's rounds, up to `last`. */
export async function readLedger({ importLog }: Journal, last: ImportRound): Promise<Ledger> {
  const ledger: Ledger = { sorts: [], later: [], first: last };
  for (let number = 1; number <= last.number; number++) {
    const round = number === last.number ? last : await importLog.readRound(number);
    if (number === 1) ledger.first = round;
    for (const [index, outcome] of (await importLog.outcomesOf(round)).entries()) {
      if (kindOf(round) === 'sort') ledger.sorts[round.head.replaced?.[index] ?? index] = outcome;
      else ledger.later.push(outcome);
    }
  }
  return ledger;
}

export function kindOf({ head }: ImportRound): ImportHead['tasks'][number]['kind'] {
  return head.tasks[0]!.kind;
}
