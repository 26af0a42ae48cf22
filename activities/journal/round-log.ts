import pMap from 'p-map';
import type { WritableFileSystem } from '../../lib/fs';
import type { TaskRef } from '../../contract/activities';
import { decodeLine, encodeLine, RecordStore } from './record-store';

const NEWLINE = 0x0a;
const READS = { concurrency: 8 };

export interface Slot<T> {
  path: string;
  read(): Promise<T | undefined>;
  require(): Promise<T>;
  /** Returns the record that stands: the very object given if it won, else the winner's. */
  publish(record: T): Promise<T>;
}

export interface LoggedRound<Head> {
  number: number;
  head: Head;
  refs: TaskRef[];
}

export type TaskId = Pick<TaskRef, 'round' | 'index'>;

/** Numbered rounds of tasks in one directory, and an outcome for each task. */
export class RoundLog<
  Head extends { tasks: unknown[] },
  Task extends object,
  Outcome extends object,
> {
  protected readonly store: RecordStore;

  constructor(
    protected readonly hdfs: WritableFileSystem,
    readonly dir: string,
    draftsDir: string,
    protected readonly signal: AbortSignal,
  ) {
    this.store = new RecordStore(hdfs, dir, draftsDir, signal);
  }

  /** Rounds are numbered without gaps, so a search by doubling and halving finds the last. */
  async lastRoundNumber(): Promise<number> {
    const exists = async (number: number): Promise<boolean> =>
      (await this.hdfs.stat(this.store.path(roundName(number)), this.signal)) !== undefined;
    let [present, absent] = [0, 1];
    while (await exists(absent)) [present, absent] = [absent, 2 * absent];
    while (absent - present > 1) {
      const middle = (present + absent) >>> 1;
      if (await exists(middle)) present = middle;
      else absent = middle;
    }
    return present;
  }

  async readRound(number: number): Promise<LoggedRound<Head>> {
    const bytes = await this.store.readBytes(roundName(number));
    if (!bytes) throw this.store.missing(roundName(number));
    return this.parseRound(number, bytes);
  }

  async publishRound(number: number, head: Head, tasks: Task[]): Promise<LoggedRound<Head>> {
    const bytes = Buffer.concat([head, ...tasks].map(encodeLine));
    return this.parseRound(number, await this.store.publishBytes(roundName(number), bytes));
  }

  /** Reads only the task's own line, so that a round's cost does not grow with its square. */
  async readTask<T extends Task>({ round, offset, length }: TaskRef): Promise<T> {
    const path = this.store.path(roundName(round));
    return decodeLine<T>(path, await this.hdfs.read(path, offset, length, this.signal));
  }

  outcome(task: TaskId): Slot<Outcome> {
    return this.slot(`${taskName(task)}.outcome.json`);
  }

  /** A task's entry is `undefined` while it is unfinished. */
  outcomesOf({ refs }: LoggedRound<Head>): Promise<(Outcome | undefined)[]> {
    return pMap(refs, (ref) => this.outcome(ref).read(), READS);
  }

  protected slot<T extends object>(name: string): Slot<T> {
    return {
      path: this.store.path(name),
      read: () => this.store.read<T>(name),
      require: () => this.store.require<T>(name),
      publish: (record) => this.store.publish(name, record),
    };
  }

  private parseRound(round: number, bytes: Buffer): LoggedRound<Head> {
    let offset = bytes.indexOf(NEWLINE) + 1;
    const path = this.store.path(roundName(round));
    const head = decodeLine<Head>(path, bytes.subarray(0, offset));
    const refs = head.tasks.map((_, index) => {
      const ref = { round, index, offset, length: bytes.indexOf(NEWLINE, offset) + 1 - offset };
      offset += ref.length;
      return ref;
    });
    return { number: round, head, refs };
  }
}

function roundName(number: number): string {
  return `round-${number}.jsonl`;
}

export function taskName({ round, index }: TaskId): string {
  return `round-${round}.task-${index}`;
}
