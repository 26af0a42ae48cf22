import { describe, expect, test, vi } from 'vitest';
import { BulkLoadError } from '../../../lib/errors';
import {
  hbaseBulkLoad,
  hbaseHistory,
  hbaseImport,
  hbasePrune,
  hbaseVerifyLoad,
} from '../../../workflows';
import { rowsFile } from '../../model/files';
import { ARCHIVE, filesBelow, IN, LANDED_TEXT, Site, WORK_DIR } from '../../model/site';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));

const PLAIN = { ...LANDED_TEXT, landing: undefined, minAgeSeconds: undefined };
const KEPT = { source: '/data/out', table: 't', keepSource: true, failWhenStuck: true };
const pruneAll = (more = {}) => hbasePrune({ olderThan: '0s', ...more });
const stored = (site: Site) =>
  Object.keys(filesBelow(site.hdfs, WORK_DIR)).map((path) => path.replace(/^[^/]+\//, ''));

/** An import with a reject, a failed one, and a load. */
async function threeRuns() {
  const site = new Site();
  site.drop('a', 'a\t1\nbad\n');
  await hbaseImport({ ...PLAIN, maxBadRows: 1 });
  site.drop('b', 'b\t1\nbad\n');
  await expect(hbaseImport(PLAIN)).rejects.toMatchObject({ type: 'BadRows' });
  site.hdfs.remove(`${IN}/b`);
  site.drop('/data/out/a/part', await rowsFile('a', 'x', 0, 5));
  await hbaseBulkLoad(KEPT);
  return site;
}

describe('history', () => {
  test('has a line for each run that did something, and filters them', async () => {
    await threeRuns();
    await hbaseBulkLoad(KEPT);
    const { runs } = await hbaseHistory({});
    const common = { table: 't', user: 'loader', seconds: expect.any(Number) };
    expect(runs).toMatchObject([
      { ...common, source: '/data/out', number: 1, outcome: 'loaded', files: 1, cells: 5 },
      {
        ...common,
        number: 2,
        outcome: 'failed',
        cells: 0,
        reason: expect.stringContaining('b, line 2'),
      },
      { ...common, source: IN, number: 1, outcome: 'loaded', rows: 1, cells: 1, rowsRejected: 1 },
    ]);
    const found = async (query) =>
      (await hbaseHistory(query)).runs.map((line) =>
        runs.findIndex((run) => run.startedAt === line.startedAt),
      );
    expect(await found({ since: runs[1].startedAt })).toEqual([0, 1]);
    expect(await found({ until: runs[1].startedAt })).toEqual([2]);
    expect(await found({ outcome: 'failed' })).toEqual([1]);
    expect(await found({ table: 'default:t' })).toEqual([0, 1, 2]);
    expect(await found({ table: 'u' })).toEqual([]);
    for (const file of ['part', 'a/part', '/data/out/', 'hdfs://model/data/out/a/part'])
      expect(await found({ file }), file).toEqual([0]);
    expect(await found({ file: 'art' })).toEqual([]);
    const { next } = await hbaseHistory({ limit: 2 });
    expect(await found({ after: next })).toEqual([2]);
  });

  test('passes over a damaged job with a notice', async () => {
    const site = await threeRuns();
    const [{ id }] = (await hbaseHistory({})).runs;
    site.hdfs.complete(`${WORK_DIR}/${id}/000001/receipt.json`, Buffer.from('{'));
    expect(await hbaseHistory({})).toMatchObject({
      runs: [{}, {}],
      notices: [expect.stringContaining(id)],
    });
  });
});

describe('prune', () => {
  test('leaves only the index, which keeps the lines, the files and the numbers', async () => {
    const site = await threeRuns();
    const [before, files, cells] = [await hbaseHistory({}), stored(site), await site.stored()];
    expect(await hbasePrune({ olderThan: '1h' })).toMatchObject({ journals: 0 });
    const planned = await pruneAll({ dryRun: true });
    expect([planned, stored(site)]).toMatchObject([{ journals: 3, rejects: 1 }, files]);
    expect(await pruneAll()).toEqual(planned);
    expect(stored(site)).toEqual(['index/000002.json', 'index/000001.json']);
    expect(await hbaseHistory({})).toEqual(before);

    const repeat = {
      outcome: 'already-loaded',
      receipts: [],
      notices: [expect.stringContaining('pruned')],
    };
    expect(await hbaseBulkLoad(KEPT)).toMatchObject({ ...repeat, totals: { cells: 5 } });
    expect(await hbaseImport(PLAIN)).toMatchObject({
      ...repeat,
      imported: { rowsImported: 1, rejects: [] },
    });
    expect(await hbaseVerifyLoad({ id: before.runs[0].id })).toMatchObject({ samples: 1 });
    expect(await site.stored()).toEqual(cells);
    site.drop('c', 'c\t1\n');
    expect((await hbaseImport(PLAIN)).receipts).toEqual([expect.stringContaining('/000003/')]);
  });

  test('an output directory is not written twice after it', async () => {
    const site = new Site();
    site.drop('a', 'a\t1\n');
    const { totals } = await hbaseImport({ ...PLAIN, output: '/data/out' });
    await pruneAll();
    expect(await hbaseImport({ ...PLAIN, output: '/data/out' })).toMatchObject({
      outcome: 'written',
      totals,
      receipts: [],
    });
  });

  test('never touches an unfinished load, and removes an abandoned upload', async () => {
    const site = await threeRuns();
    const [load, text] = (await hbaseHistory({})).runs.map(({ id }) => `${WORK_DIR}/${id}`);
    site.hdfs.writeFile(`${text}/000003/files/import/uploads-1/0`, Buffer.from('half'), 0o600);
    site.drop('/data/out/a/more', await rowsFile('a', 'y', 0, 5));
    const failing = vi
      .spyOn(site.hbase, 'bulkLoad')
      .mockImplementation(() =>
        Promise.reject(new BulkLoadError('PermissionDenied', { subject: 't', reason: 'denied' })),
      );
    await expect(hbaseBulkLoad(KEPT)).rejects.toThrow(/Files not yet loaded/);
    const unfinished = filesBelow(site.hdfs, `${load}/000002`);
    expect(await pruneAll()).toMatchObject({ journals: 3, uploads: 1 });
    expect(filesBelow(site.hdfs, `${load}/000002`)).toEqual(unfinished);
    expect((await hbaseHistory({ file: 'more' })).runs).toMatchObject([{ outcome: 'unfinished' }]);
    failing.mockRestore();
    await hbaseBulkLoad(KEPT);
    expect(await site.stored()).toHaveLength(11);
  });

  test('a run that was overtaken by a rival and by prune does not begin that journal again', async () => {
    const site = new Site();
    site.drop('a', 'a\t1\n');
    const wire = site.wire;
    site.wire = async (name, perform, args) => {
      if (name === 'mkdirs') {
        site.wire = wire;
        await hbaseImport(PLAIN);
        await pruneAll();
      }
      return perform(args);
    };
    expect((await hbaseImport(PLAIN)).outcome).toBe('already-loaded');
    expect(await site.stored()).toEqual(['a=1']);
  });
});

describe.each([
  [300, []],
  [10_000, ['long']],
])('run %i', (runs, tags) => {
  test(
    'makes at most 1.2 times the calls of run 10, and still knows the first file',
    { tags, timeout: 3_000_000 },
    async () => {
      const site = new Site();
      const job = { ...LANDED_TEXT, archive: ARCHIVE };
      const costs = new Map<number, number[]>();
      const callsOfRun = async () => {
        site.calls = [];
        await hbaseImport(job);
        return site.calls.length;
      };
      for (let number = 1; number <= runs; number++) {
        // Long names fill a segment of the index within the short test.
        site.drop(`${runs < 1000 ? 'x'.repeat(4000) : ''}${number}`, `r${number}\t1\n`);
        const busy = await callsOfRun();
        if (number === 10 || number === runs) costs.set(number, [busy, await callsOfRun()]);
        // The model's stores would otherwise fill up.
        site.hbase.empty();
      }
      console.log(JSON.stringify([...costs]));
      for (const kind of [0, 1])
        expect(costs.get(runs)[kind]).toBeLessThanOrEqual(1.2 * costs.get(10)[kind]);
      expect(stored(site).some((path) => path.startsWith('index/older/'))).toBe(true);

      expect((await pruneAll()).journals).toBe(runs);
      const [first] = Object.keys(filesBelow(site.hdfs, ARCHIVE));
      site.hdfs.rename(`${ARCHIVE}/${first}`, `${IN}/back`);
      expect(await hbaseImport(job)).toMatchObject({ outcome: 'empty', waiting: 0 });
      const numbers = [];
      for (let page = { next: undefined }; numbers.length === 0 || page.next;) {
        page = await hbaseHistory({ after: page.next });
        numbers.push(...page.runs.map(({ number }) => number));
      }
      expect(numbers).toEqual(Array.from({ length: runs }, (_, i) => runs - i));
    },
  );
});
