// HDFS quotas on the work directory, and HBase's own quotas on the table.
import { expect, test } from 'vitest';
import { loadSettings } from '../../../lib/settings';
import { type HBase, HBaseClient } from '../../../lib/hbase';
import { failureOf, useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

async function prepareTen() {
  const target = await tables.create();
  const files = Array.from({ length: 10 }, (_, i) => [`a/${i}`, { rows: [10 * i, 10 * i + 10] }]);
  const written = await tables.write(target.source, Object.fromEntries(files));
  const workDir = `${target.source}-work`;
  await tables.java.mkdirs(workDir);
  return { request: { ...target, workDir }, written };
}

test('a dry run foresees a name quota, and a load that meets it while claiming is stuck until a retry', async () => {
  const { request, written } = await prepareTen();
  await tables.java.setNameQuota(request.workDir, 12);

  const foreseen = await failureOf(loads.client.plan(request));
  const { id, obstacles, unloaded } = await loads.untilStuck(request);
  const left = await tables.filesIn(request.source);
  await tables.java.setNameQuota(request.workDir, -1);
  await (await loads.client.retry(id)).result();

  expect(foreseen.message).toMatch(
    /name quota has room for 11 more names, and the load needs about 22/,
  );
  expect(left.length).toBeGreaterThan(0);
  expect(left.length).toBeLessThan(10);
  expect(obstacles).toMatchObject([
    {
      code: 'QuotaExceeded',
      remedy: expect.stringContaining(`have left the source are kept in ${request.workDir}/`),
    },
  ]);
  expect(unloaded.files).toBe(10);
  await tables.expectHolds(request.table, written);
});

test('a quota that the dry run accepts is enough', async () => {
  const { request, written } = await prepareTen();
  await tables.java.setNameQuota(request.workDir, 23);

  await loads.client.plan(request);
  await loads.client.load({ ...request, failWhenStuck: true });

  await tables.expectHolds(request.table, written);
});

test('a dry run foresees a space quota without room for one block', async () => {
  const { request } = await prepareTen();
  await tables.java.setSpaceQuota(request.workDir, 100e6);

  const [foreseen, met] = [
    await failureOf(loads.client.plan(request)),
    await failureOf(loads.client.load(request)),
  ];

  expect(foreseen.message).toMatch(/space quota has room for 100.0 MB/);
  expect(met.code).toBe('QuotaExceeded');
  expect(await tables.filesIn(request.source)).toHaveLength(10);
});

/** Until the servers have learnt of a quota, they accept what it forbids. */
async function untilRefused(
  table: string,
  call: (hbase: HBase, region, signal) => Promise<unknown>,
) {
  const hbase = new HBaseClient(loadSettings(loads.settings));
  const { signal } = new AbortController();
  const [region] = await hbase.regions(table, signal);
  const isRefused = () =>
    call(hbase, region, signal).then(
      () => false,
      (error) => /Throttling|SpaceLimiting/.test(error.message),
    );
  await expect
    .poll(isRefused, { timeout: 120_000, interval: 500 })
    .toBe(true)
    .finally(() => hbase.close());
}

test("HBase's space quota parks the load, which a retry finishes", async () => {
  const target = await tables.create();
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 1000] } });
  await tables.java.operate(target.table, { action: 'limitSpace', sizeBytes: 1000 });
  // The server looks at a file's size first, and answers false once it finds that this is no HFile.
  const files = [{ family: 'a', uri: `/tmp/${target.table}` }];
  await tables.java.writeFile(files[0].uri, Buffer.alloc(2000));
  await untilRefused(target.table, (hbase, region, signal) =>
    hbase.bulkLoad(region, `/tmp/${target.table}-staging`, { files, copy: false }, signal),
  );

  const { id, obstacles } = await loads.untilStuck(target);
  await tables.java.operate(target.table, { action: 'limitSpace', sizeBytes: 1e9 });
  const outcome = () =>
    loads.client
      .retry(id)
      .then((handle) => handle.result())
      .then(
        (r) => r.outcome,
        (e) => e.code,
      );
  await expect.poll(outcome, { timeout: 120_000, interval: 2000 }).toBe('loaded');

  expect(obstacles).toMatchObject([
    { code: 'QuotaExceeded', cause: expect.stringContaining('SpaceLimitingException') },
  ]);
  await tables.expectHolds(target.table, written);
});

test('verify waits out a read quota, and goes on where it was', async () => {
  const target = await tables.create();
  // Some twelve pages of a scan.
  const written = await tables.write(target.source, {
    'a/part': { rows: [0, 6000], valueBytes: 1000 },
  });
  await tables.java.operate(target.table, { action: 'throttleReads', perSecond: 1 });
  await untilRefused(target.table, (hbase, region, signal) =>
    Promise.all([1, 2, 3].map(() => hbase.getRow(region, Buffer.from('x'), signal))),
  );
  const handle = await loads.client.start({ ...target, verify: true });

  const { verifiedCells } = await handle.result();

  expect(verifiedCells).toBe(written.cells);
  const { events } = await loads.temporal.workflow.getHandle(handle.id).fetchHistory();
  expect(
    new Set(events.flatMap((e) => e.activityTaskStartedEventAttributes?.attempt ?? [])),
  ).toEqual(new Set([1]));
});
