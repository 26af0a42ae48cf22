import { randomUUID } from 'node:crypto';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { addDigests, type HFileSpec, JavaTool, rowKey } from './java-tool';
import { sandbox } from './sandbox';

const id = randomUUID().slice(0, 8);
const root = `/user/loader/java-tool-${id}`;
let java: JavaTool;

beforeAll(async () => {
  java = new JavaTool(await sandbox());
});

afterAll(async () => {
  await java.remove(root, { user: 'hdfs' });
  await java.close();
});

describe('judging a load by the stock loader', () => {
  const table = `tool:judged_${id}`;
  const filesIn = (dir: string): HFileSpec[] => [
    { path: `${dir}/a/low`, family: 'a', rows: { from: 0, to: 400 }, compression: 'SNAPPY' },
    { path: `${dir}/a/high`, family: 'a', rows: { from: 600, to: 1000 }, compression: 'ZSTD' },
    { path: `${dir}/a/binary`, family: 'a', rows: ['ff00', 'fe'], compression: 'LZ4' },
    {
      path: `${dir}/b/crossing`,
      family: 'b',
      rows: { from: 0, to: 1000, step: 2 },
      qualifiers: 12,
      encoding: 'FAST_DIFF',
      tags: true,
    },
  ];

  it(
    'finds the written cells through splits, moves and compaction, and sees duplicates',
    { tags: 'long' },
    async () => {
      const families = [{ name: 'a' }, { name: 'b', compression: 'GZ' as const }];
      await java.createTable({ table, families, splitKeys: [rowKey(500)] });
      onTestFinished(() => java.deleteTable(table));
      const written = await java.writeHFiles(filesIn(`${root}/first`));
      expect(written.cells).toBe(802 * 4 + 500 * 12);
      const [low] = (await java.listRecursive(`${root}/first/a/low`)).map((file) => file.fileId);

      expect(await java.runStockLoader(`${root}/first`, table)).toBe(0);
      expect(await java.digestStoreFiles(table)).toEqual(written);
      expect(await java.digestScan(table)).toEqual(written);
      expect((await java.storeFiles(table)).map((file) => file.fileId)).toContain(low);
      expect(await java.get(table, 'ff00')).toMatchObject(
        ['q0', 'q1', 'q2', 'q3'].map((qualifier) => ({ family: 'a', qualifier })),
      );

      // Two files straddle this row and become references; the third becomes a link.
      await java.splitRegion(table, rowKey(800));
      expect((await java.describeTable(table)).splitKeys).toEqual([rowKey(500), rowKey(800)]);
      expect(await java.digestStoreFiles(table)).toEqual(written);

      const [before] = await java.regions(table);
      await java.moveRegion(table, rowKey(0));
      expect((await java.regions(table))[0]?.server).not.toBe(before?.server);

      expect(await java.writeHFiles(filesIn(`${root}/second`))).toEqual(written);
      expect(await java.runStockLoader(`${root}/second`, table)).toBe(0);
      expect(await java.digestScan(table)).toEqual(written);
      expect(await java.digestStoreFiles(table)).toEqual(addDigests(written, written));

      await java.majorCompact(table);
      expect(await java.storeFiles(table)).toHaveLength(3 * 2);
      expect(await java.digestStoreFiles(table)).toEqual(written);

      await java.truncateTable(table);
      expect(await java.regions(table)).toHaveLength(3);
      expect(await java.digestStoreFiles(table)).toEqual(addDigests());
    },
  );
});

it('gives another digest when any part of a cell differs', async () => {
  const base = { family: 'a', rows: ['01'], valueBytes: 0 };
  const changes: Partial<HFileSpec>[] = [
    {},
    { rows: ['02'] },
    { family: 'b' },
    { qualifierPrefix: 'x' },
    { timestamp: 1 },
    { valueBytes: 9 },
    { valueBytes: 9, seed: 1 },
    { tags: true },
  ];
  const digests = await Promise.all(
    changes.map((change, i) => java.writeHFiles([{ ...base, path: `${root}/d/${i}`, ...change }])),
  );
  expect(new Set(digests.map((digest) => digest.sum)).size).toBe(changes.length);
});

it('describes, disables, enables and deletes a table', async () => {
  const table = `lifecycle_${id}`;
  const family = { name: '_f', compression: 'SNAPPY', encoding: 'DIFF', bloom: 'ROWCOL' } as const;
  await java.createTable({ table, families: [family], attributes: { purpose: 'test' } });
  expect(await java.describeTable(table)).toMatchObject({
    families: [family],
    splitKeys: [],
    compaction: false,
    attributes: { purpose: 'test' },
  });
  await java.disableTable(table);
  await expect(java.get(table, '00')).rejects.toThrow(/TableNotEnabled/);
  await java.enableTable(table);
  expect(await java.get(table, '00')).toEqual([]);
  await java.deleteTable(table);
  expect(await java.tableExists(table)).toBe(false);
});

it('takes names literally, on HDFS and locally', async () => {
  const local = await mkdtemp(path.join(tmpdir(), 'java-tool-'));
  onTestFinished(() => rm(local, { recursive: true }));
  const name = 'a b%20é表';
  const paths = [`${root}/names/${name}`, `file://${local}/written/${name}`];

  const digest = await java.writeHFiles(paths.map((path) => ({ path, family: 'a', rows: [] })));
  await java.copyToLocal(`${root}/names`, `${local}/copied`);

  expect(digest.cells).toBe(0);
  expect(await java.listRecursive(`${root}/names`)).toMatchObject([{ path: paths[0] }]);
  expect(await readdir(`${local}/written`)).toEqual([name]);
  expect(await readFile(`${local}/copied/${name}`)).toEqual(await java.readFile(paths[0]!));
});

it('changes files as any user', async () => {
  const file = `${root}/files/note`;
  await java.writeFile(file, 'one two');
  await java.truncate(file, 3);
  await java.chmod(file, 0o600);
  await java.chown(file, 'somebody');

  expect(await java.listRecursive(`${root}/files`)).toMatchObject([
    { path: file, isDir: false, length: 3, owner: 'somebody', mode: 0o600 },
  ]);
  await expect(java.readFile(file)).rejects.toThrow(/Permission denied: user=loader/);
  expect(String(await java.readFile(file, { user: 'somebody' }))).toBe('one');
  await java.remove(file);
  expect(await java.exists(file)).toBe(false);
});
