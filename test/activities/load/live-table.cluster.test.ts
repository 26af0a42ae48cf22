import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, test, vi } from 'vitest';
import { BulkLoadError } from '../../../lib/errors';
import { Throttle } from '../../../lib/throttle';
import { atNextCall, lost } from '../../support/faults';
import { addDigests, rowKey } from '../../support/java-tool';
import { failureOf, useLoads } from '../../support/loads';
import { settingsOf } from '../../support/sandbox';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads(undefined, (cluster) => ({
  clusters: { hasty: settingsOf(cluster, cluster.user, { 'hbase.rpc.timeout': '2000' }) },
}));

/** Listens in place of a server, and delays what it answers. */
async function slowProxy(server: string, delayMs: number): Promise<string> {
  const [host, port] = server.split(':');
  const proxy = createServer((client) => {
    const upstream = connect(Number(port), host).on('error', () => client.destroy());
    client.on('error', () => upstream.destroy()).pipe(upstream);
    upstream.on('data', (bytes) => setTimeout(() => client.write(bytes), delayMs));
  }).unref();
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${proxy.address().port}`;
}

const overlapping = (prefix: string, amount: number) =>
  Object.fromEntries(
    Array.from({ length: amount }, (_, i) => [
      `a/${i}`,
      { rows: [0, 100], qualifierPrefix: `${prefix}${i}` },
    ]),
  );

async function createTable(spec) {
  const target = tables.name();
  await tables.java.createTable({ table: target.table, families: [{ name: 'a' }], ...spec });
  return target;
}

test('a store at its blocking number of files is compacted before it gets more', async () => {
  const target = await createTable({
    compaction: true,
    attributes: { 'hbase.hstore.blockingStoreFiles': '5' },
  });
  const first = await tables.write(target.source, overlapping('x', 5));
  await loads.client.load(target);
  const second = await tables.write(target.source, overlapping('y', 1));
  const { bulkLoad } = loads.hbase;
  const held: number[] = [];
  vi.spyOn(loads.hbase, 'bulkLoad').mockImplementation(
    async function (region, token, call, signal) {
      held.push((await this.storeFiles(region, 'a', signal)).length);
      return bulkLoad.call(this, region, token, call, signal);
    },
  );

  await loads.client.load(target);

  expect(held.map((files) => files < 5)).toEqual([true]);
  expect(await tables.java.digestCommitted(target.table)).toEqual(addDigests(first, second));
});

test("a READONLY table's full store is loaded, with a warning", async () => {
  const attributes = { 'hbase.hstore.blockingStoreFiles': '5', READONLY: 'true' };
  const target = await createTable({ compaction: true, attributes });
  const first = await tables.write(target.source, overlapping('x', 5));
  await loads.client.load(target);
  const second = await tables.write(target.source, overlapping('y', 1));

  const { notices } = await loads.client.load(target);

  expect(notices).toContainEqual(expect.stringMatching(/READONLY, so HBase does not compact/));
  await tables.expectHolds(target.table, addDigests(first, second));
});

test('a call that takes longer than hbase.rpc.timeout is waited for', async () => {
  const { target, written } = await tables.prepareAligned();
  const { hbase } = loads.clusters.hasty;
  const { bulkLoad } = hbase;
  const calls = vi.spyOn(hbase, 'bulkLoad').mockImplementationOnce(async function (
    region,
    ...rest
  ) {
    const proxy = await slowProxy(region.server, 3000);
    return bulkLoad.call(this, { ...region, server: proxy }, ...rest);
  });

  const { notices } = await loads.client.load({ ...target, cluster: 'hasty' });

  expect(calls).toHaveBeenCalledTimes(4);
  expect(notices).not.toContainEqual(expect.stringContaining('without confirming'));
  await tables.expectHolds(target.table, written);
});

test('a call that is never answered is given up once its region has moved', async () => {
  const { target, written } = await tables.prepareAligned();
  atNextCall(async (_send, region) => {
    await tables.java.moveRegion(target.table, region.startKey || rowKey(0));
    return new Promise(() => {});
  });

  await loads.client.load(target);

  await tables.expectHolds(target.table, written);
});

test('compact asks for one major compaction afterwards', async () => {
  const target = await createTable({ compaction: true });
  const written = await tables.write(target.source, overlapping('x', 2));

  const { notices } = await loads.client.load({ ...target, compact: true });

  expect(notices).toContainEqual(expect.stringContaining('major compaction of 1 of the 1 store'));
  await expect
    .poll(() => tables.java.storeFiles(target.table), { timeout: 30_000 })
    .toHaveLength(1);
  await tables.expectHolds(target.table, written);
});

test('an overloaded server is given a rest, and no more calls from that task', async () => {
  const { target, written } = await tables.prepareAligned();
  atNextCall(() =>
    Promise.reject(new BulkLoadError('ServerBusy', { subject: 'test', reason: 'busy' })),
  );
  const calls = vi.spyOn(loads.hbase, 'bulkLoad');
  const handle = await loads.client.start({ ...target, concurrency: 1 });

  await handle.result();

  const { events } = await loads.temporal.workflow.getHandle(handle.id).fetchHistory();
  const kinds = events.flatMap((e) => (e.timerFiredEventAttributes ? 'rest' : []));
  expect(kinds).toEqual(['rest']);
  expect(calls).toHaveBeenCalledTimes(5);
  await tables.expectHolds(target.table, written);
});

test('a cap on bandwidth paces every byte that is copied or cut', async () => {
  const target = await tables.create([100]);
  await tables.write(target.source, { 'a/all': { rows: [0, 200] } });
  const { at: throttleAt } = Throttle;
  const passes = [];
  const at = vi.spyOn(Throttle, 'at').mockImplementation((rate) => {
    const throttle = throttleAt(rate);
    if (throttle) passes.push(vi.spyOn(throttle, 'pass'));
    return throttle;
  });

  const { totals } = await loads.client.load({
    ...target,
    keepSource: true,
    maxMegabytesPerSecond: 5,
  });

  const stored = (await tables.java.storeFiles(target.table)).reduce(
    (sum, file) => sum + file.length,
    0,
  );
  const paced = passes.flatMap((pass) => pass.mock.calls.flatMap(([chunks]) => chunks));
  expect(Buffer.concat(paced)).toHaveLength(totals.sizeBytes + stored);
  expect(at.mock.calls.flat().filter(Boolean)).toEqual([5e6, 5e6]);
});

test('a replicated family gets a warning, already in the plan', async () => {
  const target = await createTable({ families: [{ name: 'a', replicated: true }] });
  await tables.write(target.source, overlapping('x', 1));

  const { notices } = await loads.client.plan(target);

  expect(notices).toContainEqual(
    expect.stringMatching(/replicates a, but .* peers will not get these cells/),
  );
});

describe('with the FILE store file tracker', () => {
  async function prepare({ writable }) {
    const attributes = { 'hbase.store.file-tracker.impl': 'FILE' };
    const load = await tables.prepareAligned({ attributes });
    for (const index of writable ? [0, 1, 2, 3] : []) {
      for (const family of ['a', 'b']) {
        await tables.java.chmod(await tables.dirOf(load.target.table, index, family), 0o777, {
          user: 'hdfs',
        });
      }
    }
    return load;
  }

  test('the access to the stores is checked before anything moves', async () => {
    const { target } = await prepare({ writable: false });

    const error = await failureOf(loads.client.load(target));

    expect(error.message).toMatch(/needs user loader to write in it.*default ACL/);
    expect(await tables.filesIn(target.source)).toHaveLength(8);
  });

  test('a load is reported as at-least-once, and its files get sequence ids', async () => {
    const { target, written } = await prepare({ writable: true });

    const [plan, result] = [await loads.client.plan(target), await loads.client.load(target)];

    for (const { guarantee, notices } of [plan, result]) {
      expect(guarantee).toBe('at-least-once');
      expect(notices).toContainEqual(expect.stringContaining('loaded at least once'));
    }
    await tables.java.moveRegion(target.table, rowKey(0));
    await tables.expectHolds(target.table, written);
    for (const { path } of await tables.java.storeFiles(target.table))
      expect(path).toMatch(/_SeqId_\d+_$/);
  });

  test('a call that is cut off leaves no copy in the store', async () => {
    const { target, written } = await prepare({ writable: true });
    atNextCall(async (_send, region, [{ family, uri }]) => {
      const store = `${await tables.dirOf(target.table)}/${region.encodedName}/${family}`;
      await tables.java.writeFile(`${store}/${uri.split('/').at(-1)}`, 'the first bytes');
      throw lost();
    });

    await loads.client.load(target);

    const names = await tables.filesIn(await tables.dirOf(target.table));
    expect(names.filter((name) => /^\w+\/[ab]\/[^.]/.test(name))).toHaveLength(8);
    await tables.expectHolds(target.table, written);
  });

  test('a lost answer repeats the files, and loses none', async () => {
    const { target, written } = await prepare({ writable: true });
    atNextCall((send) => send().then(() => Promise.reject(lost())));

    await loads.client.load(target);

    expect(await tables.java.digestScan(target.table)).toEqual(written);
    expect((await tables.java.digestStoreFiles(target.table)).cells).toBe(written.cells * 1.25);
  });
});
