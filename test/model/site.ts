// A table and a landing directory on the model, for jobs that run many times.
import { posix } from 'node:path';
import { readCells } from '../support/hfile-memory';
import { rowKey } from '../support/java-tool';
import { Model } from './cluster';
import type { ModelHdfs } from './hdfs';
import { useWorker } from './temporal';

export const WORK_DIR = '/user/loader/.hbase-bulkload';
export const [IN, ARCHIVE, QUARANTINE] = ['/data/in', '/data/archive', '/data/bad'];
export const LANDING = { table: 't', landing: true, minAgeSeconds: 0, failWhenStuck: true };
export const LANDED_TEXT = { ...LANDING, inputs: [IN], columns: 'HBASE_ROW_KEY,a:x' };

/** Every file below a directory, by its relative path. */
export function filesBelow(hdfs: ModelHdfs, dir: string): Record<string, Buffer> {
  const entries = hdfs.find(dir) ? hdfs.list(dir) : [];
  return Object.fromEntries(
    entries.flatMap(({ name, type }) =>
      type === 'file'
        ? [[name, hdfs.readFile(`${dir}/${name}`)]]
        : Object.entries(filesBelow(hdfs, `${dir}/${name}`)).map(([path, bytes]) => [
            `${name}/${path}`,
            bytes,
          ]),
    ),
  );
}

/** The same for an archive or a quarantine, without each run's own directory, in order. */
export function movedTo(hdfs: ModelHdfs, dir: string): [path: string, text: string][] {
  return Object.entries(filesBelow(hdfs, dir)).map(([path, bytes]) => [
    path.slice(path.indexOf('/') + 1),
    String(bytes),
  ]);
}

export class Site extends Model {
  calls: string[] = [];
  private readonly faults = new Map<string, () => unknown>();

  constructor(overrides = {}, mappers = {}) {
    super(overrides);
    const families = ['a', 'b'].map((name) => ({ name, settings: {} }));
    this.hbase.createTable('t', families, [10, 20].map(rowKey));
    this.hdfs.mkdirs(IN, 0o755);
    this.wire = (name, perform, args) => {
      this.calls.push(`${name} ${args[0]}`);
      return this.after(`${name} ${args[0]}`, perform);
    };
    useWorker({ activities: this.activities(mappers), wire: (name, run) => this.after(name, run) });
  }

  /** Runs `fault` once, just before an activity, or a call such as "rename PATH". */
  before(name: string, fault: () => unknown): void {
    this.faults.set(name, fault);
  }

  /** Creates or replaces a file in the landing directory. */
  drop(name: string, contents: string | Buffer, modifiedMs?: number): void {
    const path = posix.resolve(IN, name);
    this.hdfs.remove(path);
    this.hdfs.writeFile(path, Buffer.from(contents), 0o644);
    if (modifiedMs) this.hdfs.find(path).modifiedMs = modifiedMs;
  }

  waiting(): string[] {
    return Object.keys(filesBelow(this.hdfs, IN));
  }

  /** Each cell in the store files, as often as it is there. */
  async stored(): Promise<string[]> {
    const cells = await Promise.all(this.hbase.committed.map((file) => readCells(file)));
    return cells
      .flat()
      .map(({ row, value }) => `${row}=${value}`)
      .sort();
  }

  private async after(name: string, work: () => Promise<unknown>) {
    const fault = this.faults.get(name);
    this.faults.delete(name);
    await fault?.();
    return work();
  }
}
