// Files that leave staging without a `loaded=true`.
import { expect, test, vi } from 'vitest';
import { BulkLoadError } from '../../../lib/errors';
import { specify } from '../../../lib/hbase/regions';
import { stagingPath } from '../../../activities/common/table/staging';
import { atNextCall, lost } from '../../support/faults';
import { useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

const denied = () => new BulkLoadError('PermissionDenied', { subject: 'test', reason: 'denied' });

async function prepare() {
  const target = await tables.create();
  return { target, written: await tables.write(target.source, { 'a/part': { rows: [0, 100] } }) };
}

/** What a deposed server does: it renames the file into the store, and nobody opens it. */
async function leaveUnopenedAtNextCall(table: string) {
  const dir = await tables.dirOf(table, 0);
  atNextCall(async (_send, _region, [{ uri }]) => {
    await tables.java.rename(stagingPath(uri), `${dir}/abc123_SeqId_9_`, { user: 'hbase' });
    throw lost();
  });
}

test('without access to the store, a lost answer is confirmed by the sample cell', async () => {
  const { target, written } = await prepare();
  await tables.java.chmod(await tables.dirOf(target.table), 0o700, { user: 'hdfs' });
  atNextCall((send) => send().then(() => Promise.reject(lost())));

  const { notices } = await loads.client.load(target);

  expect(notices).toContainEqual(expect.stringContaining('found by reading a sample cell'));
  await tables.expectHolds(target.table, written);
});

test('a piece that was compacted meanwhile is confirmed too', async () => {
  const target = await tables.create([50]);
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 100] } });
  atNextCall((send) => send().then(() => Promise.reject(lost())));
  loads.before('confirmFiles', () => tables.java.majorCompact(target.table));

  const { notices } = await loads.client.load(target);

  expect(notices).toContainEqual(expect.stringContaining('found by reading a sample cell'));
  expect(await tables.java.digestCommitted(target.table)).toEqual(written);
});

test('a compacted file that is still in the directory reopens no region', async () => {
  const target = tables.name();
  const attributes = { 'hbase.hstore.compaction.min': '2' };
  await tables.java.createTable({
    ...target,
    families: [{ name: 'a' }],
    compaction: true,
    attributes,
  });
  await tables.write(`${target.source}-0`, { 'a/old': { rows: [0, 100], qualifierPrefix: 'old' } });
  await loads.client.load({ ...target, source: `${target.source}-0` });
  // It ends in a delete marker, which the compaction drops, so no sample can confirm it.
  await tables.writeCells(`${target.source}/a/part`, [
    { row: 1 },
    { row: 2, type: 'DeleteFamily' },
  ]);
  const signal = new AbortController().signal;
  const { bulkLoad } = loads.hbase;
  vi.spyOn(loads.hbase, 'bulkLoad').mockImplementationOnce(async function (region, ...rest) {
    await bulkLoad.call(this, region, ...rest);
    // An open scanner keeps the files that it reads from being archived.
    const scan = { columns: [], startRow: Buffer.of(), stopRow: Buffer.of(), maxResultSize: 1 };
    await this.rpc.call(
      region.server,
      'Scan',
      { region: specify(region), scan, numberOfRows: 1 },
      signal,
    );
    await this.compact(region, 'a', 'major', signal);
    await expect
      .poll(() => this.storeFiles(region, 'a', signal), { timeout: 30_000 })
      .toHaveLength(1);
    throw lost();
  });
  const moves = vi.spyOn(loads.hbase, 'moveRegion');

  const { notices } = await loads.client.load({ ...target, failWhenStuck: true });

  expect(notices).toContainEqual(expect.stringContaining('serves or has compacted'));
  expect(moves).not.toHaveBeenCalled();
});

test('a region that holds a file which HBase cannot read is not reopened', async () => {
  const { target } = await prepare();
  const [before] = await tables.java.regions(target.table);
  const unreadable = `${await tables.dirOf(target.table, 0)}/def456`;
  await tables.java.writeFile(unreadable, 'x', { user: 'hdfs' });
  await tables.java.chmod(unreadable, 0o600, { user: 'hdfs' });
  await leaveUnopenedAtNextCall(target.table);

  const { obstacles } = await loads.untilStuck(target);

  expect(obstacles).toMatchObject([
    { code: 'Unconfirmed', remedy: expect.stringContaining(`unable to read ${unreadable}`) },
  ]);
  expect(await tables.java.regions(target.table)).toEqual([before]);
  await tables.java.remove(unreadable, { user: 'hdfs' });
});

test('a file in the store that is not served has its region reopened', async () => {
  const { target, written } = await prepare();
  const [before] = await tables.java.regions(target.table);
  await leaveUnopenedAtNextCall(target.table);

  await loads.client.load(target);

  expect((await tables.java.regions(target.table))[0].server).not.toBe(before.server);
  await tables.expectHolds(target.table, written);
});

test('a move that does nothing, as while only one server is up, is asked for again', async () => {
  const { target, written } = await prepare();
  await leaveUnopenedAtNextCall(target.table);
  const move = vi.spyOn(loads.hbase, 'moveRegion').mockResolvedValueOnce().mockResolvedValueOnce();

  await loads.client.load(target);

  expect(move).toHaveBeenCalledTimes(3);
  await tables.expectHolds(target.table, written);
});

test('without the right to reopen, the load parks until an operator has done it', async () => {
  // The table already has the file's keys, so its sample cell would mislead.
  const { target } = await prepare();
  await loads.client.load(target);
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 100], seed: 1 } });
  const [region] = await tables.java.regions(target.table);
  await leaveUnopenedAtNextCall(target.table);
  vi.spyOn(loads.hbase, 'moveRegion').mockRejectedValue(denied());

  const { id, obstacles } = await loads.untilStuck(target);
  await tables.java.alterRegion('close', target.table, region);
  await tables.java.alterRegion('open', target.table, region);
  await (await loads.client.retry(id)).result();

  expect(obstacles).toMatchObject([
    { code: 'Unconfirmed', remedy: expect.stringContaining(`Reopen region ${region.encodedName}`) },
  ]);
  expect(await tables.java.digestScan(target.table)).toEqual(written);
});

test('a file deleted from staging is never reported as loaded, until an operator accepts it', async () => {
  const { target } = await prepare();
  atNextCall(async (send, _region, [{ uri }]) => {
    await tables.java.remove(stagingPath(uri));
    return send();
  });

  const moves = vi.spyOn(loads.hbase, 'moveRegion');

  const { id, obstacles } = await loads.untilStuck(target);
  const again = await loads.untilStuck(target);
  const { notices } = await (await loads.client.retry(id, { accept: true })).result();

  expect(obstacles).toMatchObject([
    { code: 'Unconfirmed', cause: expect.stringContaining('of a/part') },
  ]);
  expect(again.obstacles[0].code).toBe('Unconfirmed');
  expect(moves).not.toHaveBeenCalled();
  expect(notices).toContainEqual(
    expect.stringMatching(/1 file .* accepted by an operator, and may be missing/),
  );
});

test('a user who may read neither the store nor the table can accept the files', async () => {
  const { target, written } = await prepare();
  await tables.java.chmod(await tables.dirOf(target.table), 0o700, { user: 'hdfs' });
  atNextCall((send) => send().then(() => Promise.reject(lost())));
  const reads = vi.spyOn(loads.hbase, 'hasCell').mockRejectedValue(denied());

  const { id, unloaded } = await loads.untilStuck(target);
  await (await loads.client.retry(id, { accept: true })).result();
  reads.mockRestore();

  expect(unloaded).toMatchObject({ files: 1, uncertain: 1 });
  expect((await loads.client.load(target)).notices).toEqual([
    expect.stringContaining('An operator accepted 1 file'),
  ]);
  await tables.expectHolds(target.table, written);
});

test("a lost answer to the fence's own rename loses nothing", async () => {
  const { target, written } = await prepare();
  const { rename } = loads.hdfs;
  atNextCall(async () => {
    vi.spyOn(loads.hdfs, 'rename').mockImplementation(async function (from, ...rest) {
      const renamed = await rename.call(this, from, ...rest);
      if (!from.includes('/staging/')) return renamed;
      vi.mocked(loads.hdfs.rename).mockRestore();
      throw lost();
    });
    throw lost();
  });

  const { notices } = await loads.client.load(target);

  expect(notices).not.toContainEqual(expect.stringContaining('without confirming'));
  await tables.expectHolds(target.table, written);
});
