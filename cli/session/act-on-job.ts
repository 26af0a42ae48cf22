// The commands that act on a load by its ID.
import { findLoad } from '../../client/describe';
import { cancelLoad, verifyLoad } from '../../client/maintenance';
import type { CancelOptions } from '../../client/types';
import { describeHalt, listRemainder, UNFINISHED_CLAIM } from '../../client/failures';
import type { StartContext } from '../../client/start';
import { continueLoad, pauseLoad, tuneLoad } from '../../client/steer';
import { loadSettings } from '../../lib/settings';
import { count } from '../../lib/text';
import { DEFAULT_TASK_QUEUE } from '../../contract/names';
import type { Cancellation, LoadLimits, RetryOptions } from '../../contract/types';
import {
  settingsOptions,
  type ClusterFlags,
  type JsonFlag,
  type LogFlag,
  type TemporalFlags,
} from '../options/options';
import { EXIT, print, printJson, reportFailure, tell } from '../output/output';
import { renderResult } from '../output/render';
import { awaitResult } from './run-job';
import { assertSameQueue, ownQueue, Session } from './session';
import { configuredTemporal } from '../temporal/settings';

type Flags = ClusterFlags &
  TemporalFlags &
  JsonFlag &
  Partial<LogFlag> & { taskQueue?: string; cluster?: string; mappers?: string };
type Printed = [json: object, text: string];

const STILL_IN_SOURCE =
  'It was cancelled before it had claimed them all, so some may still be in the source; cancel --discard puts the others back.';

export function pause(id: string, flags: Flags): Promise<number> {
  return command(id, flags, async (session) => {
    await pauseLoad(await session.client(), id);
    return [{ outcome: 'pausing' }, 'The load will pause when its running activities have ended.'];
  });
}

export function tune(id: string, flags: Flags & LoadLimits): Promise<number> {
  const { concurrency, concurrencyPerServer, maxMegabytesPerSecond } = flags;
  return command(id, flags, async (session) => {
    await tuneLoad(await session.client(), id, {
      concurrency,
      concurrencyPerServer,
      maxMegabytesPerSecond,
    });
    return [{ outcome: 'tuned' }, "The new limits hold from the load's next activity on."];
  });
}

export function resume(id: string, flags: Flags): Promise<number> {
  return goOn('resume', id, flags);
}

export function retry(id: string, flags: Flags & RetryOptions): Promise<number> {
  return goOn('retry', id, flags);
}

export function cancel(id: string, flags: Flags & CancelOptions): Promise<number> {
  const { discard, workDir, cluster } = flags;
  return command(id, flags, async (session) => {
    const context = await withWorker(session, id, flags);
    const cancelling = cancelLoad(context, id, { discard, workDir, cluster });
    const cancellation = await session.slowly(workerOn(context), cancelling);
    const load = await findLoad(context.client, id);
    const wasClaiming = load?.status.name === 'CANCELLED' && !load.memo.journalDir;
    return [
      { outcome: 'cancelled', ...cancellation },
      describeCancellation(cancellation, wasClaiming),
    ];
  });
}

export function verify(id: string, flags: Flags & { workDir?: string }): Promise<number> {
  const { workDir, cluster } = flags;
  return command(id, flags, async (session) => {
    const context = await withWorker(session, id, flags);
    const found = await session.slowly(
      workerOn(context),
      verifyLoad(context, id, { workDir, cluster }),
    );
    for (const notice of found.notices) tell(`Note: ${notice}`);
    const text = `Table ${found.table} has the ${count(found.samples, 'sample cell')} of the load that finished at ${found.finishedAt}.`;
    return [{ outcome: 'verified', ...found }, text];
  });
}

function goOn(
  message: 'retry' | 'resume',
  id: string,
  flags: Flags & RetryOptions,
): Promise<number> {
  return command(id, flags, async (session) => {
    const context = await withWorker(session, id, flags);
    const handle = await continueLoad(context, id, message, { accept: flags.accept });
    const result = await awaitResult(session, handle);
    return [result, renderResult(result, id)];
  });
}

async function command(
  id: string,
  flags: Flags,
  work: (session: Session) => Promise<Printed>,
): Promise<number> {
  const { json = false, logLevel = 'error', mappers } = flags;
  const configured = configuredTemporal(flags);
  const session = new Session({ configured, settings: settingsOptions(flags), logLevel, mappers });
  try {
    const [object, text] = await session.run(() => work(session));
    if (json) printJson({ id, ...object });
    else print(text);
    return EXIT.ok;
  } catch (error) {
    return reportFailure(error, json, { id, started: false });
  }
}

/** With the embedded Temporal, this command has to be the load's worker. */
async function withWorker(session: Session, id: string, flags: Flags): Promise<StartContext> {
  const { configured, settings } = session.options;
  const load = await findLoad(await session.client(), id);
  if (configured) return session.context(load?.taskQueue ?? flags.taskQueue ?? DEFAULT_TASK_QUEUE);
  const taskQueue = flags.taskQueue ?? ownQueue(id, loadSettings(settings).user);
  if (load) assertSameQueue(id, load.taskQueue, taskQueue);
  const { cluster, concurrency } = load?.memo.input ?? {};
  await session.serve(taskQueue, flags.cluster ?? cluster, concurrency);
  return session.context(taskQueue);
}

function describeCancellation({ unloaded, discarded }: Cancellation, wasClaiming: boolean): string {
  if (discarded) {
    return `Discarded what was not loaded of ${count(discarded.files, 'file')}.${listRemainder(discarded)}`;
  }
  if (!unloaded && wasClaiming)
    return `The load is cancelled. ${UNFINISHED_CLAIM} Running it again goes on with them.`;
  if (!unloaded) return 'The load has stopped, and lists no files as waiting.';
  const advice =
    'The load is cancelled. Running it again adds the rest; cancel --discard gives that up.';
  return [
    advice,
    ...describeHalt({ obstacles: [], unloaded }),
    ...(wasClaiming ? [STILL_IN_SOURCE] : []),
  ].join('\n');
}

function workerOn({ taskQueue }: StartContext): string {
  return `a worker on task queue ${taskQueue}, or for the cluster; hbase-bulkload doctor checks both`;
}
