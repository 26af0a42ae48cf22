import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { NewCell } from '../../lib/hfile';
import type { Sandbox } from './sandbox-controls';
import { writeHFile } from './hfile-memory';
import {
  type Digest,
  type HFileSpec,
  JavaTool,
  rowKey,
  type TableSpec,
  TIMESTAMP,
} from './java-tool';
import { sandbox } from './sandbox';

export type FileSpec = Omit<HFileSpec, 'path' | 'family' | 'rows'> & {
  rows: [from: number, to: number] | HFileSpec['rows'];
};

type CellSpec = Pick<NewCell, 'type' | 'tags'> & {
  row: number;
  qualifier?: string;
  timestamp?: number;
  value?: string;
};

/** A table and a source directory that belong to one test. */
export interface Target {
  table: string;
  source: string;
}

/** Sets up tables and sources with HBase's own classes, and judges what a load left. */
export class Tables {
  sandbox!: Sandbox;
  java!: JavaTool;

  /** Names a table and a source, and creates neither. */
  name(): Target {
    const table = `t${randomUUID().slice(0, 8)}`;
    return { table, source: `/user/loader/${table}` };
  }

  /** Creates a table, split at these row numbers. */
  async create(splits: number[] = [], families = ['a'], target = this.name()): Promise<Target> {
    await this.java.createTable({
      table: target.table,
      families: families.map((name) => ({ name })),
      splitKeys: splits.map(rowKey),
    });
    return target;
  }

  /** Four regions, with one file in each of two families for each. */
  async prepareAligned(
    spec: Partial<TableSpec> = {},
  ): Promise<{ target: Target; written: Digest }> {
    const target = this.name();
    const starts = [0, 100, 200, 300];
    const families = [{ name: 'a' }, { name: 'b' }];
    await this.java.createTable({
      ...target,
      families,
      splitKeys: starts.slice(1).map(rowKey),
      ...spec,
    });
    const files = families.flatMap(({ name }) =>
      starts.map((from) => [`${name}/${from}`, { rows: [from, from + 100] }]),
    );
    return { target, written: await this.write(target.source, Object.fromEntries(files)) };
  }

  /** An aligned load that a quota will stop, until `mend`. */
  async prepareStuck(): Promise<{ target: Target; written: Digest; mend(): Promise<void> }> {
    const prepared = await this.prepareAligned();
    const dir = await this.dirOf(prepared.target.table);
    await this.java.setNameQuota(dir, 1);
    return { ...prepared, mend: () => this.java.setNameQuota(dir, -1) };
  }

  /** Writes files by their `family/name`. */
  write(source: string, files: Record<string, FileSpec>): Promise<Digest> {
    const specs = Object.entries(files).map(([name, { rows, ...spec }]) => ({
      ...spec,
      path: `${source}/${name}`,
      family: name.split('/')[0]!,
      rows: typeof rows[0] === 'number' ? { from: rows[0], to: rows[1] } : rows,
    }));
    return this.java.writeHFiles(specs);
  }

  /** Writes one file of family `a` with these cells, which may be delete markers. */
  async writeCells(path: string, cells: CellSpec[]): Promise<void> {
    const whole = cells.map(
      ({ row, qualifier = 'q0', timestamp = TIMESTAMP, value = '', ...rest }) => ({
        row: Buffer.from(rowKey(row), 'hex'),
        family: Buffer.from('a'),
        qualifier: Buffer.from(rest.type?.startsWith('DeleteFamily') ? '' : qualifier),
        timestamp: BigInt(timestamp),
        value: Buffer.from(value),
        ...rest,
      }),
    );
    await this.java.writeFile(path, await writeHFile(whole));
  }

  /** The store files hold exactly these cells, and a client sees them all. */
  async expectHolds(table: string, digest: Digest): Promise<void> {
    expect(await this.java.digestStoreFiles(table)).toEqual(digest);
    expect(await this.java.digestScan(table)).toEqual(digest);
  }

  /** The directory of a table, or of one family in its region number `index`. */
  async dirOf(table: string, index?: number, family = 'a'): Promise<string> {
    const dir = `/hbase/data/default/${table}`;
    if (index === undefined) return dir;
    return `${dir}/${(await this.java.regions(table))[index].encodedName}/${family}`;
  }

  /** The files below an HDFS directory, relative to it. */
  async filesIn(dir: string): Promise<string[]> {
    const entries = await this.java.listRecursive(dir, { user: 'hdfs' });
    return entries.filter((e) => !e.isDir).map((e) => e.path.slice(dir.length + 1));
  }
}

export function useTables(): Tables {
  const tables = new Tables();
  beforeAll(async () => {
    tables.sandbox = await sandbox();
    tables.java = new JavaTool(tables.sandbox);
  });
  afterAll(() => tables.java.close());
  return tables;
}

/** A local directory that lasts as long as the calling test. */
export async function scratchDir(): Promise<string> {
  const dir = await mkdtemp(path.join(tmpdir(), 'bulkload-test-'));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  return dir;
}
