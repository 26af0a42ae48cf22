// All that one load or import has on HDFS, taken from one sandbox and put back on another.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { posix } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { BulkLoadResult } from '../../client';
import { Cluster } from '../../activities/common/cluster';
import type { Sandbox } from '../support/sandbox-controls';
import { loadSettings } from '../../lib/settings';
import { type Digest, type JavaTool, rowKey } from '../support/java-tool';

interface Entry {
  path: string;
  fileId: number;
  owner: string;
  permission: string;
  modificationTime: number;
  /** A journal record, byte for byte. */
  text?: string;
  /** Any other file, in base64. A directory has neither. */
  gzip?: string;
}

/** What differs from one sandbox to the next. */
interface Place {
  table: string;
  id: string;
  fileSystem: string;
  regions: { name: string; encodedName: string; server: string }[];
}

export interface StoredJob {
  input;
  place: Place;
  entries: Entry[];
  /** The files that HBase had taken. */
  storeFiles: (Entry & { family: string })[];
  /** What the release answered when it was given the same input again, and left in the table. */
  ending: { answer; cells: Digest };
}

export const SPLIT_KEYS = [10, 20, 30].map(rowKey);
export const FAMILIES = [{ name: 'a' }, { name: 'b' }];
const STAGING = '/hbase/staging';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/** Holds a job's source, work directory and output. */
export const homeOf = (table: string) => `/user/loader/${table}`;

export class JobStore {
  constructor(
    private readonly sandbox: Sandbox,
    private readonly java: JavaTool,
  ) {}

  async placeOf(table: string, id: string): Promise<Place> {
    const { confDir, user, ports } = this.sandbox;
    const cluster = new Cluster(loadSettings({ confDirs: [confDir], user }));
    const found = await cluster.hbase
      .regions(table, AbortSignal.timeout(60_000))
      .finally(() => cluster.close());
    const regions = found.map(({ name, encodedName, server }) => ({ name, encodedName, server }));
    return { table, id, fileSystem: `hdfs://127.0.0.1:${ports.namenode}`, regions };
  }

  async take(table: string): Promise<Pick<StoredJob, 'entries' | 'storeFiles'>> {
    const staging = (await this.list(STAGING)).filter(({ path }) => path.includes(table));
    const trees = [homeOf(table), ...staging.map(({ path }) => path)].map((dir) => this.tree(dir));
    const storeFiles = (await this.java.storeFiles(table)).map(async ({ path, family }) => {
      const [entry] = await this.tree(path.replace(/^hdfs:\/\/[^/]+/, ''));
      return { ...entry, family };
    });
    return {
      entries: (await Promise.all(trees)).flat(),
      storeFiles: await Promise.all(storeFiles),
    };
  }

  /**
   * Writes a job's files for a new table, with that table's names and new fileIds in the records.
   * Returns the function that changed them.
   * @param commit moves the HFiles of a directory into the table
   */
  async putBack(job: StoredJob, place: Place, commit: (dir: string) => Promise<unknown>) {
    const rename = renamer(job, place);
    const fileIds = new Map<string, number>();
    const fingerprints = new Map<string, string>();
    const rebase = (text: string) =>
      rename(text)
        // An import's files are known by their file system and fileId, with nothing in between.
        .replace(new RegExp(`("|${place.fileSystem})(\\d{5,})"`, 'g'), (all, before, id) =>
          fileIds.has(id) ? `${before}${fileIds.get(id)}"` : all,
        )
        .replace(/\b[0-9a-f]{64}\b/g, (hash) => fingerprints.get(hash) ?? hash);
    const put = async (entry: Entry, path = rename(entry.path)) => {
      await this.put(path, entry, entry.text && rebase(entry.text));
      fileIds.set(String(entry.fileId), (await this.status(path)).fileId);
    };

    for (const entry of job.entries) if (!entry.text) await put(entry);
    const committed = `${homeOf(place.table)}/committed`;
    for (const [index, file] of job.storeFiles.entries()) {
      await this.call('PUT', `${committed}/${file.family}`, 'MKDIRS', { 'user.name': 'loader' });
      await put({ ...file, owner: 'loader' }, `${committed}/${file.family}/${index}`);
    }
    if (job.storeFiles.length > 0) await commit(committed);

    const { source } = job.input;
    if (source) {
      const now = [await this.status(rename(source)), ...(await this.list(rename(source)))];
      fingerprints.set(fingerprint(source, job.entries), fingerprint(rename(source), now));
    }
    for (const entry of job.entries) if (entry.text) await put(entry);
    return rebase;
  }

  private async put(path: string, entry: Entry, text: string | undefined): Promise<void> {
    const { owner, permission, modificationTime: modificationtime, gzip } = entry;
    const bytes = text ?? (gzip && gunzipSync(Buffer.from(gzip, 'base64')));
    if (bytes) {
      const redirect = await this.call('PUT', path, 'CREATE', { permission, noredirect: true });
      // A DataNode sends a 100 Continue that nobody asked for, which fetch refuses.
      const upload = request((await redirect.json()).Location, { method: 'PUT' }).end(bytes);
      const [created] = await once(upload, 'response');
      assert.equal(created.resume().statusCode, 201, path);
      await this.call('PUT', path, 'SETTIMES', { modificationtime });
    } else await this.call('PUT', path, 'MKDIRS', { permission });
    await this.call('PUT', path, 'SETOWNER', { owner });
  }

  private async tree(path: string): Promise<Entry[]> {
    const { fileId, owner, permission, modificationTime, type } = await this.status(path);
    const entry = { path, fileId, owner, permission, modificationTime };
    if (type === 'DIRECTORY') {
      const children = (await this.list(path)).map((child) => this.tree(child.path));
      return [entry, ...(await Promise.all(children)).flat()];
    }
    const bytes = await this.read(path);
    return /\.jsonl?$|\/drafts\//.test(path)
      ? [{ ...entry, text: bytes.toString() }]
      : [{ ...entry, gzip: gzipSync(bytes).toString('base64') }];
  }

  private async read(path: string): Promise<Buffer> {
    return Buffer.from(await (await this.call('GET', path, 'OPEN')).arrayBuffer());
  }

  private async status(path: string) {
    return { path, ...(await (await this.call('GET', path, 'GETFILESTATUS')).json()).FileStatus };
  }

  private async list(dir: string): Promise<Entry[]> {
    const { FileStatuses } = await (await this.call('GET', dir, 'LISTSTATUS')).json();
    return FileStatuses.FileStatus.map((file) => ({ ...file, path: `${dir}/${file.pathSuffix}` }));
  }

  private async call(method: string, path: string, op: string, more = {}): Promise<Response> {
    const query = new URLSearchParams({ op, 'user.name': 'hdfs', ...more });
    const url = `http://127.0.0.1:${this.sandbox.ports.namenodeHttp}/webhdfs/v1${path}?${query}`;
    const response = await fetch(url, { method });
    if (!response.ok) throw new Error(`${op} ${path}: ${await response.text()}`);
    return response;
  }
}

function renamer({ place: from, entries }: StoredJob, to: Place): (text: string) => string {
  // A staged file's name begins with a digest of its staging directory's URI.
  const stagedPrefix = ({ fileSystem, table }: Place, dir: string) =>
    sha256(fileSystem + dir.replace(from.table, table)).slice(0, 16);
  const pairs = [
    ...from.regions.flatMap((region, index) =>
      Object.keys(region).map((key) => [region[key], to.regions[index][key]]),
    ),
    ...entries
      .filter(({ path }) => posix.dirname(path) === STAGING)
      .map(({ path }) => [stagedPrefix(from, path), stagedPrefix(to, path)]),
    ...['id', 'table', 'fileSystem'].map((key) => [from[key], to[key]]),
  ];
  const names = new Map(pairs as [string, string][]);
  const pattern = new RegExp([...names.keys()].join('|').replaceAll('.', '\\.'), 'g');
  return (text) => text.replace(pattern, (name) => names.get(name));
}

/** The digest of a source and its families' directories that claims and receipts store. */
function fingerprint(source: string, entries: Entry[]): string {
  const facts = entries.flatMap(({ path, fileId, modificationTime }) => {
    const name = path.startsWith(source) && /^(?:\/([^/]+))?$/.exec(path.slice(source.length));
    return name ? `${name[1] ?? ''}/${fileId}/${modificationTime}` : [];
  });
  return sha256(facts.sort().join('/'));
}

/** What a load answers, without the parts that are wording or that tell when it ran. */
export function answerOf(load: Promise<BulkLoadResult>) {
  return load.then(
    ({ outcome, table, source, totals, guarantee, verifiedCells, imported, files, receipts }) => ({
      ...{ outcome, table, source, totals, guarantee, verifiedCells, imported, receipts },
      files: files.map(({ path, outcome }) => ({ path, outcome })),
    }),
    ({ code, message }) => (code ? { code } : { message }),
  );
}
