import { readdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { BulkLoadClient } from '../../client';
import { runCommand } from '../support/command';
import { atNextCall, lost } from '../support/faults';
import { failureOf, useLoads } from '../support/loads';
import { listenersOf } from '../support/processes';
import { useOwnServers } from '../support/sandbox';
import { scratchDir, useTables } from '../support/tables';

describe('a standalone HBase', { tags: 'long' }, () => {
  useOwnServers('standalone', {
    standalone: true,
    site: { 'hbase.bulkload.work.dir': '${hbase.tmp.dir}/work' },
  });
  const tables = useTables();
  const loads = useLoads();

  async function prepare() {
    const { table } = await tables.create([100], ['a', 'b']);
    const source = await scratchDir();
    const written = await tables.write(source, {
      'a/across': { rows: [0, 200] },
      'b/within': { rows: [0, 50] },
    });
    return { table, source, written };
  }

  test('listens on loopback only', async () => {
    const listeners = listenersOf((await tables.sandbox.pid('master'))!);
    expect(listeners.filter((at) => !at.startsWith('127.0.0.1:'))).toEqual([]);
  });

  test('is loaded at least once, and says so; a repeat loads nothing', async () => {
    const { table, source, written } = await prepare();
    const reported = {
      guarantee: 'at-least-once',
      notices: expect.arrayContaining([
        expect.stringMatching(/local disk, so it is loaded at least once/),
      ]),
    };

    expect(await loads.client.plan({ source, table })).toMatchObject(reported);
    expect(await loads.client.load({ source, table, verify: true })).toMatchObject({
      ...reported,
      totals: { split: 1 },
    });
    expect(await loads.client.load({ source, table })).toMatchObject({ outcome: 'already-loaded' });

    await tables.expectHolds(table, written);
    expect(await readdir(path.join(tables.sandbox.dir, 'data/hbase/staging'))).toEqual([]);
  });

  test('a lost answer repeats files, and loses none', async () => {
    const { table, source, written } = await prepare();
    atNextCall((send) => send().then(() => Promise.reject(lost())));

    await loads.client.load({ source, table });

    expect(await tables.java.digestScan(table)).toEqual(written);
    expect((await tables.java.digestStoreFiles(table)).cells).toBeGreaterThan(written.cells);
  });

  test('the command imports into it', async () => {
    const cwd = await scratchDir();
    const { table } = tables.name();
    await writeFile(path.join(cwd, 'in.csv'), 'id,name\n1,Ann\n');
    const args = [
      'import',
      'in.csv',
      table,
      '--header',
      '--row-key',
      'id',
      '--family',
      'd',
      '--create-table',
      '--timestamp',
      '5',
    ];

    const ended = await runCommand(args, {
      cwd,
      env: { ...tables.sandbox.env, HBASE_BULKLOAD_HOME: await scratchDir() },
    });

    expect(ended).toMatchObject({ code: 0, stderr: expect.stringContaining('at least once') });
    expect(await tables.java.storedCells(table)).toEqual(['1/d:name/5/Put=Ann']);
  });

  test("a workflow cannot name the worker's files, although bare paths are local here", async () => {
    const { table, source } = await prepare();
    const bare = new BulkLoadClient({ client: loads.temporal, taskQueue: loads.taskQueue });

    expect(await failureOf(bare.load({ source, table }))).toMatchObject({ code: 'NotAllowed' });
    expect(
      await failureOf(loads.client.load({ source, table, workDir: await scratchDir() })),
    ).toMatchObject({ code: 'NotAllowed' });
    expect(await tables.java.storeFiles(table)).toEqual([]);
  });

  test('a work directory on another device is refused by name', async () => {
    const { table, source } = await prepare();
    const args = ['load', source, table, '-D', `hbase.bulkload.work.dir=/dev/shm/${table}`];

    const ended = await runCommand(args, {
      env: { ...tables.sandbox.env, HBASE_BULKLOAD_HOME: await scratchDir() },
    });

    expect(ended).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(
        /in device \d+, and HBase's staging directory in device.*hbase.bulkload.work.dir/,
      ),
    });
  });
});
