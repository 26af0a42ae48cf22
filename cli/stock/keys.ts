import { listProblems } from '../../activities/common/findings';
import { BulkLoadError } from '../../lib/errors';
import { readEntries, Settings } from '../../lib/settings';
import { currentName } from '../../lib/settings/settings';
import { readSiteFile } from '../../lib/settings/site-file';
import { count } from '../../lib/text';
import type { StockArguments } from './arguments';

/** These lead the command to the cluster, and a worker on another one refuses the load. */
const ADDRESS_KEY =
  /^(fs\.defaultFS|hbase\.rootdir|hbase\.zookeeper\.(quorum|property\.clientPort)|zookeeper\.znode\.parent)$/;
const JOB_KEY = /^(mapreduce|mapred|yarn)\./;

export const LOCALITY_KEY = 'hbase.bulkload.locality.sensitive.enabled';
export const NO_LOCALITY =
  "the blocks of new files are not put on their region's host, so reads may cross the network until a major compaction";

/**
 * The keys given to a stock tool, in site files or on its command line. Reading a key counts as
 * honouring it. Every other that was typed ends up in `notes`, or is refused.
 */
export class StockKeys {
  private readonly notes: string[];
  private readonly problems: string[] = [];
  private readonly settings: Settings;
  /** From `-conf` and `-D`, less those that mean nothing to a cluster's client. */
  private readonly overrides = new Map<string, string>();
  private readonly unexplained: Set<string>;

  /** @param hasOwnWorker false with a Temporal address, where workers go by their own settings */
  constructor(
    { confFiles, defined, notes }: StockArguments,
    confDirs: string[] | undefined,
    private readonly hasOwnWorker: boolean,
  ) {
    const entries = readEntries({ confDirs });
    const typed = [...defined].map(([name, value]) => ({ name, value, origin: '-D' }));
    for (const { name, value, origin } of [
      ...confFiles.flatMap((f) => readSiteFile(f)),
      ...typed,
    ]) {
      if (value === undefined) continue;
      entries.set(currentName(name), { value, origin });
      this.overrides.set(currentName(name), value);
    }
    this.settings = new Settings('', entries);
    this.unexplained = new Set([...defined.keys()].map(currentName));
    this.notes = [...notes];
    if (confFiles.length > 0 && !hasOwnWorker) {
      this.notes.push(
        'The cluster settings in -conf apply to this command; workers use their own.',
      );
    }
  }

  text(key: string): string | undefined {
    return this.settings.get(this.take(key));
  }

  /** With its white space. */
  verbatim(key: string): string | undefined {
    return this.settings.entries.get(this.take(key))?.value;
  }

  flag(key: string, fallback = false): boolean {
    return this.checked(fallback, () => this.settings.getBoolean(this.take(key), fallback));
  }

  /** For the keys that the stock tools compare with "yes", so that "true" turns them off. */
  yes(key: string, fallback = false): boolean {
    const word = this.verbatim(key)?.toLowerCase();
    if (word === undefined) return fallback;
    if (word !== 'yes' && word !== 'no') {
      this.note(key, 'counts as "no", as it does for the stock tool: only "yes" turns it on');
    }
    return word === 'yes';
  }

  wholeNumber(key: string, least: number): number | undefined {
    if (this.text(key) === undefined) return undefined;
    return this.checked(undefined, () => {
      const number = this.settings.getNumber(key, least);
      if (Number.isSafeInteger(number) && number >= least) return number;
      throw this.settings.invalid(
        key,
        `a whole number from ${least} to ${Number.MAX_SAFE_INTEGER}`,
      );
    });
  }

  /** For settings that the steps of a load read themselves. */
  leaveToWorker(...keys: string[]): void {
    for (const key of keys) {
      if (this.hasOwnWorker) this.unexplained.delete(key);
      else if (this.text(key) !== undefined) {
        this.note(key, 'counts only if the workers have it too, in their site files or by -D');
      }
    }
  }

  /** @param reasons by key. One that ends in a dot stands for all that start with it. */
  unnecessary(reasons: Record<string, string>): void {
    this.noteAll('is not needed', reasons);
  }

  /** The same for keys that ask for something which is not done, though the cells are the same. */
  ignored(consequences: Record<string, string>): void {
    this.noteAll('is ignored', consequences);
  }

  /** @param remark a predicate, without a full stop */
  note(key: string, remark: string): void {
    this.notes.push(`${this.settings.describe(this.take(key))} ${remark}.`);
  }

  say(sentence: string): void {
    this.notes.push(sentence);
  }

  refuse(key: string, reason: string, remedy: string): void {
    this.problems.push(`${this.settings.describe(this.take(key))}: ${reason}. ${remedy}`);
  }

  /** Throws all problems at once. Otherwise gives what to say, and the cluster's settings. */
  conclude(tool: string): { notes: string[]; overrides: Record<string, string> } {
    if (this.problems.length > 0) {
      throw new BulkLoadError('InvalidInput', {
        subject: tool,
        reason: `nothing was done, because of ${count(this.problems.length, 'problem')}`,
        listing: listProblems(this.problems),
      });
    }
    for (const key of [...this.unexplained].filter((key) => !ADDRESS_KEY.test(key))) {
      if (JOB_KEY.test(key)) this.note(key, 'is not needed: no MapReduce job runs');
      else {
        const reach = this.hasOwnWorker ? '' : ', and then not for the workers';
        this.notes.push(
          `${key} (-D) is not a key of ${tool}. It counts only if the manual lists it as a cluster setting${reach}.`,
        );
      }
    }
    return { notes: this.notes, overrides: Object.fromEntries(this.overrides) };
  }

  private noteAll(heading: string, reasons: Record<string, string>): void {
    for (const [name, reason] of Object.entries(reasons)) {
      const matches = (key: string): boolean =>
        name.endsWith('.') ? key.startsWith(name) : key === name;
      for (const key of this.settings.keys().filter(matches)) {
        this.note(key, `${heading}: ${reason}`);
      }
    }
  }

  private take(key: string): string {
    this.unexplained.delete(key);
    this.overrides.delete(key);
    return key;
  }

  private checked<T>(fallback: T, read: () => T): T {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof BulkLoadError)) throw error;
      this.problems.push(error.message);
      return fallback;
    }
  }
}
