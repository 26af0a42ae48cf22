import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import { BulkLoadError, orElse } from '../../../lib/errors';
import type { FileStatus } from '../../../lib/fs';
import type { ByteSink } from '../../../lib/hfile';
import { mergeHFiles } from '../../../lib/hfile/rewrite/merge';
import { splitHFile, type Piece } from '../../../lib/hfile/rewrite/split';
import type {
  Journal,
  MergeTask,
  OutcomeRecord,
  QueuedFile,
  RowRange,
  SplitTask,
} from '../../journal';
import type { TaskRef } from '../../../contract/activities';
import { SMALL_CALLS, type StepContext } from '../../common/cluster';
import { nameInput } from '../corrupt-input';
import { createLoadable, endOf, openQueued } from '../../common/hfile-io';
import { precedenceOf, winnersFirst } from '../precedence';
import { Refusals } from '../../common/refusals';
import { runOnce } from '../../common/run-once';

const UNFINISHED = '.unfinished';

/**
 * Runs a split or a merge task. Its output becomes loadable when the outcome names it. Rows that
 * cannot be rewritten are queued again, so that they hold up no other region.
 * @param isLastAttempt treats a passing fault like a permanent one
 */
export function rewriteFiles(
  context: StepContext,
  journal: Journal,
  ref: TaskRef,
  isLastAttempt: boolean,
): Promise<OutcomeRecord> {
  return runOnce(journal, ref, (task: SplitTask | MergeTask) =>
    new Rewrite(context, journal, journal.taskFolder(ref), isLastAttempt).run(task),
  );
}

/** One output that a task may make: the cells that some files have in a range. */
interface Slot {
  name: string;
  files: QueuedFile[];
  range: RowRange;
  made: QueuedFile['made'];
}

/**
 * Each output is written as `SLOT.UUID.unfinished` and then renamed to `SLOT.UUID`. So a retry can
 * keep what is finished, and attempts running side by side never share a path.
 */
class Rewrite {
  private readonly refusals = new Refusals();
  /** A slot whose range has no cells has no output. */
  private readonly done = new Map<Slot, QueuedFile | undefined>();
  private finished = new Map<string, FileStatus>();

  constructor(
    private readonly context: StepContext,
    private readonly journal: Journal,
    private readonly folder: string,
    private readonly isLastAttempt: boolean,
  ) {}

  async run(task: SplitTask | MergeTask): Promise<OutcomeRecord> {
    const jobs = jobsOf(task);
    await this.listFinished();
    for (const slots of jobs) {
      if ((await this.attempt(slots)) || slots.length === 1) continue;
      // One pass failed, but the fault may lie within a single range.
      await this.listFinished();
      for (const slot of slots) await this.attempt([slot]);
    }
    const outputs = [...this.done.values()].filter((output) => output !== undefined);
    const fileIds = new Map((await this.list()).map((s) => [`${this.folder}/${s.name}`, s.fileId]));
    const failed = jobs.flat().filter((slot) => !this.done.has(slot));
    return {
      committed: [],
      queued: [
        ...outputs.map((output) => ({ ...output, fileId: fileIds.get(output.path) })),
        ...partsOf(failed),
      ],
      advanced: this.done.size > 0,
      refusals: failed.length > 0 ? this.refusals.all : [],
    };
  }

  private async attempt(slots: Slot[]): Promise<boolean> {
    try {
      await pMap(slots, (slot) => this.adopt(slot), SMALL_CALLS);
      const missing = slots.filter((slot) => !this.done.has(slot));
      if (missing.length > 0) await this.write(missing);
      return true;
    } catch (error) {
      if (error instanceof BulkLoadError && error.retryable && !this.isLastAttempt) throw error;
      this.refusals.note(await nameInput(this.journal, error));
      return false;
    }
  }

  /** Several slots are always ranges of one file. */
  private async write(slots: Slot[]): Promise<void> {
    const { context, journal } = this;
    const { files, range } = slots[0]!;
    const suffix = randomUUID();
    const pathOf = (index: number): string => `${this.folder}/${slots[index]!.name}.${suffix}`;
    const create = (index: number): Promise<ByteSink> => {
      context.report(
        files.length > 1
          ? `Merging ${files.length} files`
          : `Writing piece ${index + 1} of ${slots.length}`,
      );
      return this.create(pathOf(index));
    };
    const readers = await pMap(
      winnersFirst(files),
      (file) => openQueued(context, journal, file),
      SMALL_CALLS,
    );
    const pieces =
      readers.length > 1
        ? [
            await mergeHFiles(
              readers,
              rowsOf(range),
              () => create(0),
              precedenceOf(files) !== undefined,
            ),
          ]
        : await splitHFile(
            readers[0]!,
            slots.map((slot) => rowsOf(slot.range)),
            create,
          );
    for (const [index, slot] of slots.entries()) {
      const piece = pieces[index];
      this.done.set(slot, piece && outputOf(slot, pathOf(index), piece));
    }
  }

  private async adopt(slot: Slot): Promise<void> {
    const status = this.finished.get(slot.name);
    if (!status || this.done.has(slot)) return;
    const file = { path: `${this.folder}/${status.name}`, sizeBytes: status.sizeBytes };
    const { firstKey, lastKey } = (await openQueued(this.context, this.journal, file)).info;
    const piece = { sizeBytes: file.sizeBytes, firstRow: firstKey!.row, lastKey: lastKey! };
    this.done.set(slot, outputOf(slot, file.path, piece));
  }

  private async listFinished(): Promise<void> {
    const whole = (await this.list()).filter(({ name }) => !name.endsWith(UNFINISHED));
    this.finished = new Map(whole.map((status) => [status.name.split('.')[0]!, status]));
  }

  private async list(): Promise<FileStatus[]> {
    const { cluster, signal } = this.context;
    return cluster.hdfs
      .list(this.journal.locate(this.folder), signal)
      .catch(orElse([], 'NotFound'));
  }

  private async create(relativePath: string): Promise<ByteSink> {
    const { cluster, signal } = this.context;
    const path = this.journal.locate(relativePath);
    const sink = await createLoadable(this.context, path + UNFINISHED);
    return {
      ...sink,
      close: async () => {
        await sink.close();
        if (await cluster.hdfs.rename(path + UNFINISHED, path, signal)) return;
        const reason = 'it vanished before it could be renamed';
        throw new BulkLoadError('Superseded', { subject: path + UNFINISHED, reason });
      },
    };
  }
}

/** The slots that one pass can fill. */
function jobsOf(task: SplitTask | MergeTask): Slot[][] {
  if (task.kind === 'merge') {
    return task.merges.map((merge, job) => [{ ...merge, name: `${job}`, made: 'merged' }]);
  }
  return task.cuts.map(({ file, ranges }, job) =>
    ranges.map((range, index) => ({
      name: `${job}-${index}`,
      files: [file],
      range,
      made: file.made ?? 'split',
    })),
  );
}

function outputOf({ files, made }: Slot, path: string, piece: Piece): QueuedFile {
  return {
    path,
    family: files[0]!.family,
    sizeBytes: piece.sizeBytes,
    firstRow: piece.firstRow.toString('hex'),
    ...endOf(piece.lastKey),
    inputs: [...new Set(files.flatMap((file) => file.inputs))],
    made,
    precedence: precedenceOf(files),
  };
}

/** What the slots would have taken from each file. Neighbouring ranges become one. */
function partsOf(slots: Slot[]): QueuedFile[] {
  const parts: QueuedFile[] = [];
  for (const { files, range } of slots) {
    for (const file of files) {
      const last = parts.at(-1);
      if (last?.path === file.path && last.part?.endKey === range.startKey) {
        last.part = { startKey: last.part.startKey, endKey: range.endKey };
      } else parts.push(liesWithin(file, range) ? file : { ...file, part: range });
    }
  }
  return parts;
}

function liesWithin(
  { firstRow, lastRow, part }: QueuedFile,
  { startKey, endKey }: RowRange,
): boolean {
  return !part && firstRow >= startKey && (endKey === '' || lastRow < endKey);
}

function rowsOf({ startKey, endKey }: RowRange): { startRow: Buffer; endRow: Buffer } {
  return { startRow: Buffer.from(startKey, 'hex'), endRow: Buffer.from(endKey, 'hex') };
}
