import { expect, test, vi } from 'vitest';
import { BulkLoadError } from '../../../lib/errors';
import { hbaseBulkLoad, hbaseHistory } from '../../../workflows';
import { rowsFile } from '../../model/files';
import { ARCHIVE, IN, LANDING, movedTo, QUARANTINE, Site } from '../../model/site';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));

const run = (options = {}) => hbaseBulkLoad({ ...LANDING, source: IN, ...options });
const namesIn = (site: Site, dir: string) => movedTo(site.hdfs, dir).map(([name]) => name);
const entriesOf = (site: Site) => site.hdfs.list(IN).map(({ name }) => name);

/** A batch with one row. */
async function drop(site: Site, name: string, row: number, family = 'a') {
  site.drop(`${name}/${family}/part`, await rowsFile(family, 'x', row, row + 1));
}

test('--allow-empty accepts a source with only a marker, but not one with other data', async () => {
  const site = new Site();
  const load = (more = {}) => hbaseBulkLoad({ source: IN, table: 't', allowEmpty: true, ...more });
  await expect(load({ requireSuccess: true })).rejects.toThrow(/no _SUCCESS/);
  site.drop('_SUCCESS', '');
  await expect(load({ allowEmpty: false })).rejects.toMatchObject({ type: 'NoFiles' });
  expect(await load()).toMatchObject({ outcome: 'empty', receipts: [] });
  await expect(load({ source: '/missing' })).rejects.toMatchObject({ type: 'NoFiles' });
  site.drop('rows.csv', 'a,b\n');
  await expect(load()).rejects.toMatchObject({ type: 'NoFiles' });
});

test('a run loads the ready batches, oldest first, and removes what is left of them', async () => {
  const site = new Site();
  const names = ['z', 'y', 'unmarked', 'busy', 'x.tmp', 'copying', 'open'];
  for (const [row, name] of names.entries()) await drop(site, name, row);
  for (const name of [...names, 'nothing'])
    if (name !== 'unmarked') site.drop(`${name}/_SUCCESS`, '');
  site.hdfs.mkdirs(`${IN}/busy/_temporary`, 0o755);
  site.hdfs.mkdirs(`${IN}/new`, 0o755);
  site.drop('copying/a/next._COPYING_', 'half');
  vi.spyOn(site.hdfs, 'isBeingWritten').mockImplementation((path) => path.includes('/open/'));
  const result = await run({ requireSuccess: true });
  expect(result).toMatchObject({ outcome: 'loaded', totals: { files: 2 }, waiting: 5 });
  expect(entriesOf(site)).toEqual(['busy', 'copying', 'new', 'open', 'unmarked', 'x.tmp']);
  const loaded = (await hbaseHistory({ outcome: 'loaded' })).runs.map(({ source }) => source);
  expect(loaded).toEqual([`${IN}/y`, `${IN}/z`]);
  expect((await run({ requireSuccess: true })).outcome).toBe('empty');

  await drop(site, 'z', 9);
  expect(await run()).toMatchObject({ totals: { files: 2 }, waiting: 4 });
  expect(await site.stored()).toHaveLength(4);
});

test('a kept batch is loaded once, then its new files, and is archived whole', async () => {
  const site = new Site();
  await drop(site, 'one', 1);
  site.drop('one/README', 'text');
  await run({ keepSource: true });
  expect(await run({ keepSource: true })).toMatchObject({ outcome: 'empty', waiting: 0 });
  await drop(site, 'one', 2, 'b');
  await run({ keepSource: true, archive: ARCHIVE });
  expect(await site.stored()).toHaveLength(2);
  expect([entriesOf(site), namesIn(site, ARCHIVE)]).toEqual([
    [],
    ['one/README', 'one/a/part', 'one/b/part'],
  ]);
});

test('a file that arrives while a loaded batch is being removed stays', async () => {
  const site = new Site();
  await drop(site, 'one', 1);
  site.before(`rename ${IN}/one`, () => drop(site, 'one', 2));
  await run();
  expect(site.waiting()).toEqual(['one/a/part']);
  await run();
  expect([(await site.stored()).length, entriesOf(site)]).toEqual([2, []]);
});

test('a bad batch goes to quarantine whole, even if only a block in its middle is damaged', async () => {
  const site = new Site();
  const damaged = await rowsFile('b', 'x', 0, 30);
  damaged[60] ^= 1;
  for (const [row, name] of ['torn', 'flipped', 'good'].entries()) await drop(site, name, row);
  site.drop('torn/b/part', damaged.subarray(0, 500));
  site.drop('flipped/b/part', damaged);
  site.drop('loose', await rowsFile('a', 'x', 5, 6));
  expect(await run({ quarantine: QUARANTINE })).toMatchObject({
    outcome: 'loaded',
    quarantined: 3,
  });
  expect([await site.stored(), entriesOf(site)]).toEqual([
    [expect.stringMatching(/=value 2$/)],
    [],
  ]);
  expect(namesIn(site, QUARANTINE).sort()).toEqual([
    ...['_flipped.reason.txt', '_loose.reason.txt', '_torn.reason.txt'],
    ...['flipped/a/part', 'flipped/b/part', 'loose', 'torn/a/part', 'torn/b/part'],
  ]);
});

test('a family that the table lacks quarantines nothing, and holds up no other batch', async () => {
  const site = new Site();
  await drop(site, 'odd', 1, 'c');
  await drop(site, 'good', 2);
  await expect(run({ quarantine: QUARANTINE })).rejects.toThrow(
    /loaded 1 file.*no column family "c"/s,
  );
  expect(site.waiting()).toEqual(['odd/c/part']);
});

test('--landing on the source of a plain load quarantines nothing', async () => {
  const site = new Site();
  await drop(site, '.', 1);
  await expect(run({ quarantine: QUARANTINE })).rejects.toThrow(/its options may be wrong/);
  expect(site.waiting()).toEqual(['a/part']);
});

test('neither does a DataNode that cannot be trusted, or a forgotten --region-dirs', async () => {
  const site = new Site();
  const options = { quarantine: `${IN}/old/bad`, archive: `${IN}/old/done`, regionDirs: true };
  await drop(site, 'one/region', 1);
  await run(options);
  await drop(site, 'two/region', 2);
  await expect(run({ ...options, regionDirs: false })).rejects.toThrow(/its options may be wrong/);
  const error = new BulkLoadError('Untrusted', { subject: 'DataNode', reason: 'bad certificate' });
  site.before(`read ${IN}/two/region/a/part`, () => Promise.reject(error));
  await expect(run(options)).rejects.toThrow(/bad certificate/);
  expect(await run(options)).toMatchObject({ outcome: 'loaded', quarantined: 0, waiting: 0 });
});

test('a kept batch that gains a bad file stays, since its other files are in the table', async () => {
  const site = new Site();
  await drop(site, 'one', 1);
  await run({ keepSource: true });
  site.drop('one/a/torn', 'torn');
  await expect(run({ keepSource: true, quarantine: QUARANTINE })).rejects.toThrow(
    /was loaded before/,
  );
  expect(entriesOf(site)).toEqual(['one']);
});
