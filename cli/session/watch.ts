import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandClient } from '../../client/command-client';
import type { BulkLoadStatus } from '../../client/types';
import { messageOf } from '../../lib/errors';
import type { Display } from '../output/display';
import { holdUps, renderProgress } from '../output/render';

/** Each look costs the worker a query, so only a terminal gets them often. */
const INTERVAL_MS = process.stderr.isTTY ? 500 : 2000;

/** Shows a workflow's progress, and what holds it up, for as long as `result` takes. */
export async function watch<T>(
  client: CommandClient,
  id: string,
  display: Display,
  result: Promise<T>,
  intervalMs = INTERVAL_MS,
): Promise<T> {
  const done = new AbortController();
  const { signal } = done;
  async function poll(): Promise<never> {
    for (;;) {
      await sleep(intervalMs, undefined, { signal });
      try {
        const status = await client.status(id);
        if (!signal.aborted) show(status, display);
      } catch (error) {
        if (!signal.aborted) display.sayOnce(`Cannot read the progress: ${messageOf(error)}`);
      }
    }
  }
  try {
    return await Promise.race([result, poll()]);
  } finally {
    done.abort();
  }
}

function show(status: BulkLoadStatus, display: Display): void {
  const { progress, activities } = status;
  for (const notice of progress?.notices ?? []) display.sayOnce(`Note: ${notice}`);
  for (const line of holdUps(status)) display.sayOnce(line);
  if (!progress) return;
  const doing = progress.phase === 'checking' ? activities?.[0]?.doing : undefined;
  display.update(progress.percent, doing ?? renderProgress(progress), progress.phase);
}
