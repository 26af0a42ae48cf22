// The entry point of a crew's threads. Each has connections of its own, so no bytes cross threads.
import { setMaxListeners } from 'node:events';
import type { MessagePort } from 'node:worker_threads';
import { BulkLoadError } from '../../../lib/errors';
import type { Failure, ImportOutcome } from '../../journal';
import { Cluster } from '../../common/cluster';
import { Settings } from '../../../lib/settings/settings';
import { perform, type Job } from './job';
import { failureOf } from '../hand-over';

export interface ThreadRequest {
  job: Job;
  cluster: Pick<Settings, 'user' | 'entries'> & Pick<Cluster, 'allow'> & { key: string };
  /** Takes what the job reports. Its closing cancels the job. */
  port: MessagePort;
}

/** An error would lose its class on the way. */
export type ThreadReply = { outcome: ImportOutcome } | { failure: Failure };

const clusters = new Map<string, Cluster>();

export async function serve({
  job,
  cluster: { key, user, entries, allow },
  port,
}: ThreadRequest): Promise<ThreadReply> {
  if (!clusters.has(key)) clusters.set(key, new Cluster(new Settings(user, entries), allow));
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  // Only a port that is listened to learns of its closing.
  port.on('message', () => undefined).once('close', () => ended.abort());
  const report = (text: string): void => port.postMessage(text);
  try {
    return {
      outcome: await perform({ cluster: clusters.get(key)!, signal: ended.signal, report }, job),
    };
  } catch (error) {
    if (error instanceof BulkLoadError) return { failure: failureOf(error) };
    throw error;
  } finally {
    ended.abort();
    // An idle thread is ended without notice.
    await clusters.get(key)!.fileSystems.cancelUnusedTokens();
  }
}
