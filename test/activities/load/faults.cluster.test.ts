import { expect, test, vi } from 'vitest';
import { atNextCall, lost } from '../../support/faults';
import { rowKey } from '../../support/java-tool';
import { failureOf, useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

test('a region split between grouping and loading regroups only the files concerned', async () => {
  const { target, written } = await tables.prepareAligned();
  let split: Promise<void> | undefined;
  const { bulkLoad } = loads.hbase;
  vi.spyOn(loads.hbase, 'bulkLoad').mockImplementation(async function (...call) {
    await (split ??= tables.java.splitRegion(target.table, rowKey(150)));
    return bulkLoad.apply(this, call);
  });

  const result = await loads.client.load(target);

  await tables.expectHolds(target.table, written);
  expect(result.files.filter((file) => file.outcome !== 'loaded')).toMatchObject([
    { path: 'a/100', outcome: 'split', pieces: 2 },
    { path: 'b/100', outcome: 'split', pieces: 2 },
  ]);
});

test('a region split while a file is being cut has its piece cut again', async () => {
  const target = await tables.create([1000]);
  const written = await tables.write(target.source, {
    'a/all': { rows: [0, 2000], compression: 'GZ' },
  });
  loads.before('splitFiles', () => tables.java.splitRegion(target.table, rowKey(1500)));

  const result = await loads.client.load(target);

  await tables.expectHolds(target.table, written);
  expect(result.files).toMatchObject([{ outcome: 'split', pieces: 3 }]);
});

test('a region that moves after its files were staged gets them on its new server', async () => {
  const { target, written } = await tables.prepareAligned();
  atNextCall(async (send, region) => {
    await tables.java.moveRegion(target.table, region.startKey || rowKey(0));
    return send();
  });

  const { totals } = await loads.client.load(target);

  await tables.expectHolds(target.table, written);
  expect(totals.split).toBe(0);
});

test('a call whose answer is lost is not made again', async () => {
  const { target, written } = await tables.prepareAligned();
  atNextCall((send) => send().then(() => Promise.reject(lost())));

  const { notices } = await loads.client.load(target);

  await tables.expectHolds(target.table, written);
  expect(notices).toContainEqual(
    expect.stringMatching(/^2 files that HBase took .* found among the files that it serves/),
  );
});

test('a call that reaches the server after its retry has finished loads nothing', async () => {
  const { target, written } = await tables.prepareAligned();
  let late: () => Promise<boolean>;
  let lateAnswer: boolean | undefined;
  atNextCall((send) => ((late = send), Promise.reject(lost())));
  loads.before('writeReceipt', async () => (lateAnswer = await late()));

  await loads.client.load(target);

  expect(lateAnswer).toBe(false);
  await tables.expectHolds(target.table, written);
});

test('an attempt that dies after its call is fenced by the next', async () => {
  const { target, written } = await tables.prepareAligned();
  atNextCall((send) => send().then(() => Promise.reject(new Error('the attempt dies'))));

  await loads.client.load(target);

  await tables.expectHolds(target.table, written);
});

test('a file replaced between the checks and the claim stops the load, and all go back', async () => {
  const { target } = await tables.prepareAligned();
  const { rename } = loads.hdfs;
  vi.spyOn(loads.hdfs, 'rename').mockImplementationOnce(async function (...call) {
    await tables.java.remove(`${target.source}/b/200`);
    await tables.write(target.source, { 'b/200': { rows: [200, 300], seed: 1 } });
    return rename.apply(this, call);
  });

  const error = await failureOf(loads.client.load(target));

  expect(error).toMatchObject({ code: 'SourceChanged', message: expect.stringContaining('b/200') });
  expect(await tables.filesIn(target.source)).toHaveLength(8);
  expect(await tables.java.storeFiles(target.table)).toEqual([]);
  expect((await loads.client.load(target)).totals.files).toBe(8);
});

test('files of a producer that has run again since are not mixed into its new output', async () => {
  const { target } = await tables.prepareAligned();
  const { rename } = loads.hdfs;
  let interrupted = false;
  vi.spyOn(loads.hdfs, 'rename').mockImplementation(async function (from, ...rest) {
    const renamed = await rename.call(this, from, ...rest);
    if (interrupted || !from.startsWith(target.source)) return renamed;
    interrupted = true;
    await tables.java.remove(target.source);
    await tables.write(target.source, { 'a/new': { rows: [0, 100], seed: 1 } });
    throw lost();
  });

  const first = await failureOf(loads.client.load(target));
  const second = await failureOf(loads.client.load(target));

  expect(first.code).toBe('SourceChanged');
  expect(second.message).toMatch(/a\/_returned-.*: it is an HFile.*Rename it/);
  expect(await tables.java.storeFiles(target.table)).toEqual([]);
});

test('a table truncated half-way fails the load, and every repeat of it', async () => {
  const { target } = await tables.prepareAligned();
  atNextCall((send) => send().finally(() => tables.java.truncateTable(target.table)));

  const first = await failureOf(loads.client.load({ ...target, concurrency: 1 }));
  const again = await failureOf(loads.client.load(target));

  expect([first.code, again.code]).toEqual(['TableReplaced', 'TableReplaced']);
});

test('splitting the only region that has taken files is not taken for a truncation', async () => {
  const target = await tables.create();
  const written = await tables.write(target.source, { 'a/all': { rows: [0, 100] } });
  loads.before('writeReceipt', () => tables.java.splitRegion(target.table, rowKey(50)));

  await loads.client.load(target);

  await tables.expectHolds(target.table, written);
});

test('no more calls run at once than the limits allow', async () => {
  const rows = Array.from({ length: 70 }, (_, i) => i);
  const target = await tables.create(rows.slice(1));
  const written = await tables.write(target.source, { 'a/all': { rows: [0, 70] } });
  const running: string[] = [];
  const most = { overall: 0, perServer: 0 };
  const { bulkLoad } = loads.hbase;
  vi.spyOn(loads.hbase, 'bulkLoad').mockImplementation(function (region, ...rest) {
    running.push(region.server);
    most.overall = Math.max(most.overall, running.length);
    most.perServer = Math.max(most.perServer, running.filter((s) => s === region.server).length);
    return bulkLoad
      .call(this, region, ...rest)
      .finally(() => running.splice(running.indexOf(region.server), 1));
  });

  await loads.client.load({ ...target, concurrency: 3, concurrencyPerServer: 2 });

  await tables.expectHolds(target.table, written);
  expect(most).toEqual({ overall: 3, perServer: 2 });
  await tables.java.deleteTable(target.table);
});
