// One load's directory holds a numbered journal for each set of files it has claimed;
// docs/architecture.md shows what is in one.
//
// Names follow from earlier records, never from a Temporal run or attempt, so whoever comes to a
// step finds what an earlier visitor decided.
import { posix } from 'node:path';
import { orElse } from '../../lib/errors';
import type { WritableFileSystem } from '../../lib/fs';
import { isImportName } from '../../contract/load-name';
import { ImportLog } from './import-log';
import type { ImportPlan } from './import-records';
import type {
  ClaimRecord,
  InputsRecord,
  OutcomeRecord,
  Receipt,
  RoundHead,
  StagingRecord,
  Task,
} from './records';
import { RoundLog, taskName, type LoggedRound, type Slot, type TaskId } from './round-log';

const NUMBER_DIGITS = 6;

export type StoredRound = LoggedRound<RoundHead>;

export class Journal extends RoundLog<RoundHead, Task, OutcomeRecord> {
  readonly filesDir: string;
  readonly plan = this.slot<ImportPlan>('import.json');
  readonly inputs = this.slot<InputsRecord>('inputs.json');
  readonly claim = this.slot<ClaimRecord>('claim.json');
  readonly receipt = this.slot<Receipt>('receipt.json');
  /** An import's own rounds, which come before its inputs record. */
  readonly importLog: ImportLog;

  constructor(hdfs: WritableFileSystem, dir: string, signal: AbortSignal) {
    const draftsDir = `${dir}/files/drafts`;
    super(hdfs, dir, draftsDir, signal);
    this.filesDir = `${dir}/files`;
    this.importLog = new ImportLog(hdfs, this.locate('import'), draftsDir, signal);
  }

  /** The record that begins the journal. */
  get opening(): Slot<ImportPlan> | Slot<InputsRecord> {
    return isImportName(posix.basename(posix.dirname(this.dir))) ? this.plan : this.inputs;
  }

  static numbered(
    hdfs: WritableFileSystem,
    loadDir: string,
    number: number,
    signal: AbortSignal,
  ): Journal {
    return new Journal(hdfs, `${loadDir}/${String(number).padStart(NUMBER_DIGITS, '0')}`, signal);
  }

  /** The journals of a load that have been begun, oldest first, and the next to begin. */
  static async list(
    hdfs: WritableFileSystem,
    loadDir: string,
    signal: AbortSignal,
  ): Promise<{ begun: Journal[]; next: Journal }> {
    const entries = await hdfs.list(loadDir, signal).catch(orElse([], 'NotFound'));
    const numbers = entries
      .filter(({ name }) => /^\d+$/.test(name))
      .map(({ name }) => Number(name))
      .sort((a, b) => a - b);
    const begun = numbers.map((number) => Journal.numbered(hdfs, loadDir, number, signal));
    const last = begun.at(-1);
    if (last && !(await hdfs.stat(last.opening.path, signal))) return { next: begun.pop()!, begun };
    return { begun, next: Journal.numbered(hdfs, loadDir, (numbers.at(-1) ?? 0) + 1, signal) };
  }

  staging(task: TaskId): Slot<StagingRecord> {
    return this.slot(`${taskName(task)}.staging.json`);
  }

  /** A directory, since it has nothing to say and so need not involve a DataNode. */
  async markStaged(task: TaskId): Promise<void> {
    await this.hdfs.mkdirs(this.store.path(`${taskName(task)}.staged`), 0o700, this.signal);
  }

  async isStaged(task: TaskId): Promise<boolean> {
    const marker = await this.hdfs.stat(this.store.path(`${taskName(task)}.staged`), this.signal);
    return marker !== undefined;
  }

  /** The task's own directory within `files`: for its output, or the files it takes back. */
  taskFolder(task: TaskId): string {
    return taskName(task);
  }

  /** The HDFS path of something within `files`. */
  locate(relativePath: string): string {
    return `${this.filesDir}/${relativePath}`;
  }
}
