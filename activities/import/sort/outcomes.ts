import type { ImportHead, ImportOutcome, Journal, LoggedRound } from '../../journal';

export type ImportRound = LoggedRound<ImportHead>;

interface RoundOutcomes {
  /** The outcome that counts for each task of the first round; `undefined` while there is none. */
  sorts: (ImportOutcome | undefined)[];
  /** Of the rounds that merge and write. */
  later: (ImportOutcome | undefined)[];
  first: ImportRound;
}

/** Reads the outcomes of an import's rounds, up to `last`. */
export async function readOutcomes(
  { importLog }: Journal,
  last: ImportRound,
): Promise<RoundOutcomes> {
  const outcomes: RoundOutcomes = { sorts: [], later: [], first: last };
  for (let number = 1; number <= last.number; number++) {
    const round = number === last.number ? last : await importLog.readRound(number);
    if (number === 1) outcomes.first = round;
    for (const [index, outcome] of (await importLog.outcomesOf(round)).entries()) {
      if (kindOf(round) === 'sort') outcomes.sorts[round.head.replaced?.[index] ?? index] = outcome;
      else outcomes.later.push(outcome);
    }
  }
  return outcomes;
}

export function kindOf({ head }: ImportRound): ImportHead['tasks'][number]['kind'] {
  return head.tasks[0]!.kind;
}
