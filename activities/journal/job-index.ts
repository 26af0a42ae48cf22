// A job's index holds what its finished journals say, so that a run need not read them all:
//
//   index/000123.json                the runs up to journal 123; only the highest number counts
//   index/older/000001-000100.json   a segment: runs that no longer fitted into that record
//
// HDFS gives out file IDs in rising order. So a new file is outside every segment's range of
// identities, and no segment is read for it.
import { listIfThere, type WritableFileSystem } from '../../lib/fs';
import { IndexRecord, SegmentRecord, type IndexedRun, type Segment } from './index-records';
import { journalName } from './journal';
import { RecordStore } from './record-store';

const SEGMENT_CHARS = 1024 * 1024;
const RECORD_NAME = /^\d+\.json$/;

const EMPTY_INDEX: IndexRecord = { through: 0, segments: [], runs: [] };

export class JobIndex {
  readonly draftsDir: string;
  private readonly dir: string;
  private readonly store: RecordStore;

  constructor(
    private readonly fs: WritableFileSystem,
    loadDir: string,
    private readonly signal: AbortSignal,
  ) {
    this.dir = `${loadDir}/index`;
    this.draftsDir = `${this.dir}/drafts`;
    this.store = new RecordStore(fs, this.dir, this.draftsDir, signal);
  }

  /** The highest number of a journal that it covers, or 0. */
  async through(): Promise<number> {
    return Math.max(0, ...(await this.numbers()));
  }

  async read(): Promise<IndexRecord> {
    for (;;) {
      const through = await this.through();
      if (through === 0) return EMPTY_INDEX;
      // It is gone if a rival has just written a later one.
      const record = await this.store.slot(nameOf(through), IndexRecord).read();
      if (record) return record;
    }
  }

  async runsIn({ name }: Segment): Promise<IndexedRun[]> {
    return (await this.store.slot(`older/${name}`, SegmentRecord).require()).runs;
  }

  /** Publishes a record with these runs added, and removes the earlier records. */
  async extend(earlier: IndexRecord, added: IndexedRun[]): Promise<IndexRecord> {
    const segments = [...earlier.segments];
    let [runs, chars] = [[...earlier.runs], JSON.stringify(earlier.runs).length];
    for (const run of added) {
      runs.push(run);
      if ((chars += JSON.stringify(run).length) < SEGMENT_CHARS) continue;
      segments.push(await this.seal(runs));
      [runs, chars] = [[], 0];
    }
    const record = { through: added.at(-1)!.number, segments, runs };
    const slot = this.store.slot(nameOf(record.through), IndexRecord);
    await slot.publish(record).catch(async (error: unknown) => {
      // The record that won the race may have been replaced before we could read it.
      if ((await this.through()) <= record.through) throw error;
    });
    for (const number of await this.numbers()) {
      if (number < record.through)
        await this.fs.remove(this.store.path(nameOf(number)), this.signal);
    }
    return record;
  }

  private async seal(own: IndexedRun[]): Promise<Segment> {
    const name = `${journalName(own[0]!.number)}-${nameOf(own.at(-1)!.number)}`;
    await this.fs.mkdirs(this.store.path('older'), 0o700, this.signal);
    const { runs } = await this.store.slot(`older/${name}`, SegmentRecord).publish({ runs: own });
    const times = runs.map((run) => run.startedAt).sort();
    const ids = runs.flatMap(identitiesOf).sort(compareIdentities);
    const identities = ids.length > 0 ? ([ids[0], ids.at(-1)] as [string, string]) : undefined;
    return { name, earliest: times[0]!, latest: times.at(-1)!, identities };
  }

  private async numbers(): Promise<number[]> {
    const entries = await listIfThere({ fs: this.fs, path: this.dir }, this.signal);
    return entries.filter(({ name }) => RECORD_NAME.test(name)).map(({ name }) => parseInt(name));
  }
}

export function identitiesOf({ files, others = [] }: IndexedRun): string[] {
  return [...files, ...others].map((file) => file.identity);
}

export function mayHold({ identities }: Segment, identity: string): boolean {
  if (!identities) return false;
  const [least, greatest] = identities;
  return compareIdentities(least, identity) <= 0 && compareIdentities(identity, greatest) <= 0;
}

/** Orders numbers in digits by their value. */
function compareIdentities(a: string, b: string): number {
  return a.length - b.length || +(a > b) - +(a < b);
}

function nameOf(through: number): string {
  return `${journalName(through)}.json`;
}
