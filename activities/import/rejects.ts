// Each sort task logs its bad rows. Once all have finished, the logs become files that can be
// fixed and imported with the same options, and a table of reasons.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { ByteSink } from '../../lib/hfile';
import { partitionDirectories } from '../../lib/mapping/partition';
import type { InputRecord } from '../../lib/records';
import { printable } from '../../lib/text';
import type { JobContext, StepContext } from '../common/context';
import { createSoon } from '../common/hfile-io';
import type { BadRow, ImportPlan, Reading, ImportFile } from '../journal';
import { openInput } from './input-file';
import { linesBefore } from './sort/slices';

const WRITE_BYTES = 256 * 1024;
const NEWLINE = Buffer.from('\n');

/** A file that is written in large pieces, and created with the first. */
class BufferedFile {
  /** Of what has been sent. */
  sizeBytes = 0;
  private sink: ByteSink | undefined;
  private chunks: Buffer[] = [];
  private unsentBytes = 0;
  private isClosed = false;

  constructor(
    private readonly context: StepContext,
    private readonly path: string,
  ) {}

  add(...chunks: Buffer[]): void {
    this.chunks.push(...chunks);
    for (const chunk of chunks) this.unsentBytes += chunk.length;
  }

  async drain(leastBytes = WRITE_BYTES): Promise<void> {
    if (this.unsentBytes < leastBytes) return;
    const bytes = Buffer.concat(this.chunks);
    [this.chunks, this.unsentBytes] = [[], 0];
    this.sizeBytes += bytes.length;
    await (this.sink ??= createSoon(this.context, this.path, 0o600)).write([bytes]);
  }

  async close(): Promise<void> {
    await this.drain(1);
    await this.sink?.close();
    this.isClosed = true;
  }

  abandon(): void {
    if (!this.isClosed) this.sink?.abort();
  }
}

export class RejectLog extends BufferedFile {
  /** Those whose records have yet to be read whole. */
  private readonly unread: [BadRow, () => Promise<Buffer>][] = [];

  constructor(
    context: JobContext,
    private readonly name = `import/rejects/${randomUUID()}`,
  ) {
    super(context, context.journal.locate(name));
  }

  log(row: BadRow, record: ReturnType<InputRecord['raw']>): void {
    if (typeof record === 'function') this.unread.push([row, record]);
    else
      this.add(Buffer.from(JSON.stringify({ ...row, record: record.toString('base64') })), NEWLINE);
  }

  override async drain(leastBytes?: number): Promise<void> {
    for (const [row, read] of this.unread.splice(0)) this.log(row, await read());
    await super.drain(leastBytes);
  }

  async finish(): Promise<Reading['rejects']> {
    await this.close();
    return this.sizeBytes > 0 ? { path: this.name, sizeBytes: this.sizeBytes } : undefined;
  }
}

/** Writes one file for each input with bad rows, which starts as that input does and has its partition. */
export async function writeRejects(
  context: JobContext,
  dir: string,
  { files, rules }: ImportPlan,
  readings: Reading[],
): Promise<void> {
  const before = linesBefore(readings, files);
  const reasons = new BufferedFile(context, `${dir}/_reasons.tsv`);
  reasons.add(Buffer.from('input\tline\treason\n'));
  let current: { file: ImportFile; rows: BufferedFile; afterRecord: Buffer } | undefined;
  try {
    for (const [place, { rejects, slices }] of readings.entries()) {
      if (!rejects) continue;
      for await (const { slice, line, reason, record } of readLog(context, rejects)) {
        const { number } = slices[slice]!;
        const file = files[number]!;
        if (file !== current?.file) {
          await current?.rows.close();
          const input = await openInput(context, rules.layouts, file);
          const { name, preamble, afterRecord } = await input.describeRejects();
          const safeName = name.replace(/[^\w.-]/g, '_').slice(-100);
          // An import passes over a directory whose name starts with _ or .
          const partition = partitionDirectories(file.name).map((part) =>
            part.replace(/^_/, '%5F').replace(/^\./, '%2E'),
          );
          const path = [dir, ...partition, `${String(number).padStart(5, '0')}-${safeName}`].join(
            '/',
          );
          current = { file, rows: new BufferedFile(context, path), afterRecord };
          current.rows.add(preamble);
        }
        current.rows.add(Buffer.from(record, 'base64'), current.afterRecord);
        const facts = [file.name, String(before[place]![slice]! + line + 1), reason];
        reasons.add(Buffer.from(facts.map(printable).join('\t')), NEWLINE);
        await Promise.all([current.rows.drain(), reasons.drain()]);
      }
    }
    await Promise.all([current?.rows.close(), reasons.close()]);
  } finally {
    current?.rows.abandon();
    reasons.abandon();
  }
}

async function* readLog(
  { cluster, signal, journal }: JobContext,
  { path, sizeBytes }: { path: string; sizeBytes: number },
): AsyncGenerator<BadRow & { record: string }> {
  const input = Readable.from(cluster.fs.stream(journal.locate(path), 0, sizeBytes, signal));
  try {
    for await (const line of createInterface({ input })) {
      yield JSON.parse(line) as BadRow & { record: string };
    }
  } finally {
    input.destroy();
  }
}
