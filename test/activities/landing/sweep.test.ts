// A fault at each call in turn, and a rival run at each call in turn.
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { hbaseBulkLoad, hbaseHistory, hbaseImport, hbasePrune } from '../../../workflows';
import { rowsFile } from '../../model/files';
import { cellsIn, type Scenario } from '../../model/scenarios';
import {
  ARCHIVE,
  filesBelow,
  IN,
  LANDED_TEXT,
  LANDING,
  movedTo,
  QUARANTINE,
  Site,
} from '../../model/site';
import { callsOf, sweep, sweepOptions } from '../../model/sweep';
import { MODES } from '../../model/trial';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));

beforeAll(() => void (performance.now = () => 0));

const TIDY = { archive: ARCHIVE, quarantine: QUARANTINE };
const text = (hdfs, name: string, contents: string) =>
  hdfs.writeFile(`${IN}/${name}`, Buffer.from(contents), 0o644);
const namesIn = (hdfs, dir: string) =>
  movedTo(hdfs, dir)
    .map(([name]) => name)
    // What a worker leaves that dies while it writes a reason.
    .filter((name) => !name.includes('.draft-'))
    .sort();

function landed(write, run, archived: string[], quarantined: string[]): Scenario {
  return {
    write,
    run,
    async judge({ model: { hdfs, hbase }, input }, outcomes, where) {
      expect(outcomes, where).toEqual(['loaded', 'empty']);
      expect(await cellsIn(hbase.committed), where).toEqual(input);
      expect([hdfs.list(IN), namesIn(hdfs, ARCHIVE), namesIn(hdfs, QUARANTINE)], where).toEqual([
        [],
        archived,
        quarantined,
      ]);
      const { runs } = await hbaseHistory({});
      expect(
        runs.reduce((cells, line) => cells + line.cells, 0),
        where,
      ).toBe(input.length);
      // A run cleans up only after the last journal. What a straggler adds to an earlier one is prune's.
      if (/very late|long frozen/.test(where)) await hbasePrune({ olderThan: '0s' });
    },
  };
}

const FILES = landed(
  async (hdfs) => {
    text(hdfs, 'job/good', 'r\t1\n');
    text(hdfs, 'job/_SUCCESS', '');
    text(hdfs, 'bad-row', 's\t1\nbad\n');
    text(hdfs, 'bad.parquet', 'torn');
    text(hdfs, 'empty', '');
    return ['r/a:x=1'];
  },
  () => hbaseImport({ ...LANDED_TEXT, ...TIDY }),
  ['empty', 'job/good'],
  ['_bad-row.reason.txt', '_bad.parquet.reason.txt', 'bad-row', 'bad.parquet'],
);

const BATCHES = landed(
  async (hdfs) => {
    text(hdfs, 'torn/a/part', 'torn');
    const files = [await rowsFile('a', 'x', 0, 2), await rowsFile('a', 'x', 2, 4)];
    for (const [i, file] of files.entries()) hdfs.writeFile(`${IN}/${i}/a/part`, file, 0o777);
    return cellsIn(files);
  },
  () => hbaseBulkLoad({ ...LANDING, source: IN, quarantine: QUARANTINE }),
  [],
  ['_torn.reason.txt', 'torn/a/part'],
);

const UNARCHIVED = { ...LANDED_TEXT, quarantine: QUARANTINE };
const PRUNE: Scenario = {
  async write(hdfs) {
    text(hdfs, 'a', 'k\tx\nr\t1\n');
    text(hdfs, 'b', 'k\tX\ns\t1\n');
    return ['r/a:x=1', 's/a:X=1'];
  },
  // The headers differ, so there are two journals.
  async run() {
    const result = await hbaseImport({
      ...UNARCHIVED,
      columns: undefined,
      header: true,
      rowKey: 'k',
      family: 'a',
    });
    await hbasePrune({ olderThan: '0s' });
    return result;
  },
  async judge({ model: { hdfs, hbase }, input }, outcomes, where) {
    expect(outcomes, where).toEqual(['loaded', 'empty']);
    expect(await cellsIn(hbase.committed), where).toEqual(input);
    expect((await hbaseHistory({})).runs, where).toMatchObject([
      { number: 2, rows: 1 },
      { number: 1, rows: 1 },
    ]);
    const kept = Object.keys(filesBelow(hdfs, hdfs.home())).filter(
      (path) => !path.includes('/drafts/'),
    );
    expect(
      kept.filter((path) => !path.includes('/index/')),
      where,
    ).toEqual([]);
  },
};

describe.each(Object.entries({ files: FILES, batches: BATCHES }))('%s', (_, scenario) => {
  for (const mode of MODES) {
    // The load loop has its own sweep.
    test(
      `each ends in its place with a fault "${mode}" at each call in turn`,
      sweepOptions(mode, ['frozen']),
      () => sweep(scenario, mode, { skip: ['groupOrSplit', 'tryAtomicRegionLoad'] }),
    );
  }

  for (const prunes of [false, true]) {
    const title = `and with a whole rival run${prunes ? ' and prune' : ''} before each call in turn`;
    test(title, { tags: ['long'], timeout: 240_000 }, async () => {
      for (let at = 0, made = Infinity; at < made; at++) {
        const site = new Site();
        const input = await scenario.write(site.hdfs);
        const outcomes = [];
        made = 0;
        site.wire = async (_name, perform) => {
          if (made++ === at) {
            outcomes.push((await scenario.run()).outcome);
            if (prunes) await hbasePrune({ olderThan: '0s' });
          }
          return perform();
        };
        const where = `rival at call ${at}`;
        await scenario.run().then(
          ({ outcome }) => outcomes.push(outcome),
          (error) =>
            expect([prunes, error.message], where).toEqual([
              true,
              expect.stringContaining('pruned meanwhile'),
            ]),
        );
        site.wire = (_name, perform) => perform();
        expect(outcomes, where).toContain('loaded');
        await scenario.judge(
          { model: site, input },
          ['loaded', (await scenario.run()).outcome],
          where,
        );
      }
    });
  }
});

for (const mode of MODES) {
  test(
    `nothing is loaded twice with a fault "${mode}" at each call of prune`,
    sweepOptions(mode, ['frozen', 'after']),
    async () => {
      expect(await callsOf(PRUNE)).toContain('pruneJournals');
      await sweep(PRUNE, mode, { from: 'pruneJournals' });
    },
  );
}
