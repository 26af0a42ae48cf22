// Reading and pruning the journals. A worker does it, since they are private to its user.
import { randomUUID } from 'node:crypto';
import type {
  HistoryEntry,
  HistoryPage,
  HistoryQuery,
  PruneInput,
  PruneResult,
} from '../contract/types';
import { runOnWorker } from './maintenance';
import type { ClientContext } from './types';

export async function readHistory(
  context: ClientContext,
  given: HistoryQuery,
): Promise<HistoryPage> {
  const { parseHistoryQuery } = await import('../contract/parse-history-input.js');
  const query = parseHistoryQuery(given);
  const runs: HistoryEntry[] = [];
  for (let { after, limit } = query; ;) {
    const page = await run<HistoryPage>(context, 'hbaseHistory', { ...query, after, limit });
    runs.push(...page.runs);
    limit &&= limit - page.runs.length;
    if (page.next === undefined || limit === 0) return { ...page, runs };
    after = page.next;
  }
}

export async function prune(context: ClientContext, given: PruneInput): Promise<PruneResult> {
  const { parsePruneInput } = await import('../contract/parse-history-input.js');
  return run(context, 'hbasePrune', parsePruneInput(given));
}

function run<T>(context: ClientContext, type: string, argument: object): Promise<T> {
  const workflowId = `${type}-${randomUUID()}`;
  return runOnWorker(context, workflowId, type, { workflowId, args: [argument] });
}
