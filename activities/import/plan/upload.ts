import { posix } from 'node:path';
import pMap from 'p-map';
import { BulkLoadError } from '../../../lib/errors';
import { isLocalSpelling } from '../../../lib/fs/spelling';
import { sizeOf } from '../../../lib/lists';
import { formatBytes } from '../../../lib/text';
import type { JobContext } from '../../common/context';
import { copyInto, createThrottled } from '../../common/hfile-io';
import type { ImportFile } from '../../journal';
import { assertUnchanged, hasSameContents } from '../input-file';

const UPLOADS = { concurrency: 4 };

/** Copies the local ones among the files to a folder of the journal, where any worker can read them. */
export async function uploadLocalFiles(
  context: JobContext,
  folder: string,
  files: ImportFile[],
): Promise<ImportFile[]> {
  const { cluster, signal, journal } = context;
  const total = formatBytes(sizeOf(files.filter(({ name }) => isLocalSpelling(name))));
  let sentBytes = 0;
  async function* reported(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      yield chunk;
      context.report(`uploading: ${formatBytes((sentBytes += chunk.length))} of ${total}`);
    }
  }

  async function send(file: ImportFile, index: number): Promise<ImportFile> {
    if (!isLocalSpelling(file.name)) return file;
    const { fs, path } = await cluster.fileSystems.resolve(file.name, signal);
    const upload = `${folder}/${index}`;
    const sink = await createThrottled(context, journal.locate(upload), 0o600);
    // A change explains any failure better than the failure itself does.
    await copyInto(sink, reported(fs.stream(path, 0, file.sizeBytes, signal))).finally(() =>
      assertUnchanged(context, file),
    );
    return { ...file, upload };
  }

  try {
    return await pMap(files, send, UPLOADS);
  } catch (error) {
    await cluster.fs.remove(journal.locate(folder), signal).catch(() => undefined);
    throw error;
  }
}

/** A changed local file may be the fixed form of its upload or the next day's, and only a person knows. */
export async function assertUploadsCurrent(
  { cluster, signal, journal }: JobContext,
  files: ImportFile[],
): Promise<void> {
  for (const file of files.filter(({ upload }) => upload)) {
    const { fs, path } = await cluster.fileSystems.resolve(file.name, signal);
    const status = await fs.stat(path, signal);
    if (!status || hasSameContents(file, status)) continue;
    const id = posix.basename(posix.dirname(journal.dir));
    throw new BulkLoadError('SourceChanged', {
      subject: file.name,
      reason: 'it has changed since an unfinished import uploaded it',
      remedy: `Finish that one with hbase-bulkload retry ${id}, or give it up with hbase-bulkload cancel ${id} --discard. Then import again.`,
    });
  }
}
