import type { Location } from '../../lib/fs';
import { HFileReader, type ByteSink, type CellKey } from '../../lib/hfile';
import { LATEST_TIMESTAMP } from '../../lib/hfile/format/keys';
import { inBackground } from '../../lib/pacing';
import type { QueuedFile } from '../journal';
import type { JobContext, StepContext } from './context';

export function openHFile(
  { fs, path, uri = path }: Pick<Location, 'fs' | 'path'> & { uri?: string },
  sizeBytes: number,
  signal: AbortSignal,
): Promise<HFileReader> {
  return HFileReader.open({
    name: uri,
    sizeBytes,
    read: (offset, length) => fs.read(path, offset, length, signal),
    stream: (offset, length) => fs.stream(path, offset, length, signal),
  });
}

/** Anyone must be able to write a loaded file, or HBase cannot set its times to archive it. */
export const LOADABLE_MODE = 0o777;

export function openQueued(
  { cluster, signal, journal }: JobContext,
  { path, sizeBytes }: Pick<QueuedFile, 'path' | 'sizeBytes'>,
): Promise<HFileReader> {
  return openHFile({ fs: cluster.fs, path: journal.locate(path) }, sizeBytes, signal);
}

/** Creates a file that is written no faster than the step's throttle allows. */
export async function createThrottled(
  { cluster, signal, throttle }: StepContext,
  path: string,
  mode: number,
): Promise<ByteSink> {
  const sink = await cluster.fs.create(path, mode, signal);
  return {
    async write(chunks) {
      await throttle?.pass(chunks, signal);
      await sink.write(chunks);
    },
    close: () => sink.close(),
    abort: () => sink.abort(),
  };
}

/** The same for a caller who cannot wait. A failure to create it shows in the first write. */
export function createSoon(context: StepContext, path: string, mode: number): ByteSink {
  const creating = inBackground(createThrottled(context, path, mode));
  return {
    write: async (chunks) => (await creating).write(chunks),
    close: async () => (await creating).close(),
    abort: () => void inBackground(creating.then((sink) => sink.abort())),
  };
}

/** Fills a sink and closes it, or else aborts it. */
export async function copyInto(sink: ByteSink, chunks: AsyncIterable<Buffer>): Promise<void> {
  try {
    for await (const chunk of chunks) await sink.write([chunk]);
    await sink.close();
  } catch (error) {
    sink.abort();
    throw error;
  }
}

/** What the journal keeps of a file's last key. */
export function endOf({
  row,
  qualifier,
  timestamp,
  type,
}: CellKey): Pick<QueuedFile, 'lastRow' | 'sample'> {
  const lastRow = row.toString('hex');
  // A time range cannot ask for a negative timestamp or for the largest.
  if (timestamp < 0n || timestamp >= LATEST_TIMESTAMP) return { lastRow };
  if (type === 'Minimum' || type === 'Maximum') return { lastRow };
  const sample = { qualifier: qualifier.toString('hex'), timestamp: String(timestamp) };
  return { lastRow, sample: type === 'Put' ? sample : { ...sample, marker: type } };
}
