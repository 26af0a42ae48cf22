import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { BulkLoadError } from '../../../lib/errors';
import { hbaseHistory, hbaseImport } from '../../../workflows';
import {
  ARCHIVE,
  filesBelow,
  IN,
  LANDED_TEXT,
  movedTo,
  QUARANTINE,
  Site,
  WORK_DIR,
} from '../../model/site';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));

const run = (options = {}) => hbaseImport({ ...LANDED_TEXT, ...options });
const TIDY = { archive: ARCHIVE, quarantine: QUARANTINE };
const namesIn = (site: Site, dir: string) => movedTo(site.hdfs, dir).map(([name]) => name);
const denied = (subject: string) =>
  new BulkLoadError('PermissionDenied', { subject, reason: 'denied' });

describe('--allow-empty', () => {
  const plain = { ...LANDED_TEXT, landing: undefined, minAgeSeconds: undefined, header: true };

  test.each([
    ['no file', {}],
    ['only a marker', { _SUCCESS: '' }],
    ['only a header', { 'a.tsv': 'k\tx\n' }],
    ['rows that make no cell', { 'a.tsv': 'k\tx\nr\t\n' }],
  ])('%s is an error by default, and empty with it', async (_, files) => {
    const site = new Site();
    for (const [name, text] of Object.entries(files)) site.drop(name, text);
    const input = { ...plain, skipEmpty: true };
    await expect(hbaseImport(input)).rejects.toMatchObject({ type: 'NoFiles' });
    const result = await hbaseImport({ ...input, allowEmpty: true });
    expect(result).toMatchObject({ outcome: 'empty', totals: { files: 0, cells: 0 } });
    await expect(hbaseImport(input)).rejects.toMatchObject({ type: 'NoFiles' });
  });

  test('a glob may match nothing, but a mistyped path or table is still an error', async () => {
    new Site();
    const allowing = (more) => hbaseImport({ ...plain, allowEmpty: true, ...more });
    expect((await allowing({ inputs: [`${IN}/*.tsv`] })).outcome).toBe('empty');
    for (const path of [`${IN}x`, `${IN}x/*.tsv`])
      await expect(allowing({ inputs: [path] })).rejects.toMatchObject({ type: 'NoFiles' });
    await expect(allowing({ columns: 'HBASE_ROW_KEY,z:x' })).rejects.toThrow(
      /no column family "z"/,
    );
  });
});

test('each run takes what is ready and new, and an idle run changes nothing', async () => {
  const site = new Site();
  expect(await run()).toMatchObject({ outcome: 'empty', waiting: 0, quarantined: 0, receipts: [] });
  expect(site.hdfs.find(WORK_DIR)).toBeUndefined();

  const early = ['b._COPYING_', 'c.tmp', 'd.PART', 'e.tmp/f', 'job/g', 'young', 'open'];
  for (const name of ['a', 'sub/deep/a', ...early]) site.drop(name, `${name}\t1\n`);
  site.drop('job/_temporary/0/h', 'h\t1\n');
  site.hdfs.find(`${IN}/young`).modifiedMs = Date.now() - 50_000;
  vi.spyOn(site.hdfs, 'isBeingWritten').mockImplementation((path) => path.endsWith('/open'));
  const first = await run({ minAgeSeconds: undefined });
  expect(first).toMatchObject({ outcome: 'loaded', imported: { files: 2 }, waiting: early.length });
  expect(await site.stored()).toEqual(['a=1', 'sub/deep/a=1']);

  site.calls = [];
  expect((await run({ minAgeSeconds: 60 })).outcome).toBe('empty');
  expect(site.calls.filter((call) => /^(mkdirs|writeFile|rename|remove)/.test(call))).toEqual([]);

  vi.restoreAllMocks();
  site.hdfs.remove(`${IN}/job/_temporary`);
  site.hdfs.rename(`${IN}/c.tmp`, `${IN}/c`);
  expect(await run()).toMatchObject({ imported: { files: 4 }, waiting: 3 });
  expect(await site.stored()).toHaveLength(6);
});

test('--require-success holds a subdirectory back, which goes once it is archived', async () => {
  const site = new Site();
  for (const name of ['top', 'x/day=1/a', 'y/a']) site.drop(name, `${name}\t1\n`);
  for (const name of ['_SUCCESS', 'x/_SUCCESS']) site.drop(name, '');
  expect(await run({ ...TIDY, requireSuccess: true })).toMatchObject({ waiting: 1 });
  expect(await site.stored()).toEqual(['top=1', 'x/day=1/a=1']);
  expect(site.hdfs.list(IN).map(({ name }) => name)).toEqual(['_SUCCESS', 'y']);
  expect(namesIn(site, ARCHIVE)).toEqual(['top', 'x/day=1/a']);
});

test('a glob chooses among the entries, and the archive may be inside the directory', async () => {
  const site = new Site();
  for (const name of ['a.tsv', 'a.md5']) site.drop(name, `${name}\t1\n`);
  await run({ inputs: [`${IN}/*.tsv`], archive: `${IN}/done.tsv` });
  expect(await run({ inputs: [`${IN}/*.tsv`], archive: `${IN}/done.tsv` })).toMatchObject({
    waiting: 0,
  });
  expect(await site.stored()).toEqual(['a.tsv=1']);
  expect(site.waiting()).toEqual(['a.md5', expect.stringMatching(/^done.tsv\/[^/]+\/a.tsv$/)]);
});

test('of two waiting rows with one key, the newer file wins', async () => {
  const site = new Site();
  site.drop('z', 'k\told\n');
  site.drop('a', 'k\tnew\n');
  await run();
  expect(await site.stored()).toEqual(['k=new']);
});

test('each version of a mapper reads a file once, even if it makes no cell of it', async () => {
  const cell = { row: 'r', family: 'a', value: '1' };
  const map = Object.assign(() => (map.version % 2 ? [cell] : []), { version: 1 });
  const site = new Site({}, { map });
  site.drop('a', 'r\n');
  const outcomes = [];
  for (const version of [1, 2, 2, 3]) {
    map.version = version;
    const { outcome, receipts } = await run({ columns: undefined, mapper: 'map' });
    outcomes.push(`${outcome} ${receipts.length}`);
  }
  expect(outcomes).toEqual(['loaded 1', 'empty 1', 'empty 0', 'loaded 1']);
  map.version = 5;
  await run({ columns: undefined, mapper: 'map', archive: ARCHIVE });
  expect([await site.stored(), site.waiting()]).toEqual([['r=1', 'r=1'], []]);
});

describe('--archive', () => {
  test('a directory in which the marker has arrived first stays', async () => {
    const site = new Site();
    site.drop('job/_SUCCESS', '', Date.now());
    await run({ ...TIDY, minAgeSeconds: 60 });
    expect(site.waiting()).toEqual(['job/_SUCCESS']);
  });

  test('a name that comes again is a new file, and overwrites nothing', async () => {
    const site = new Site();
    for (const text of ['r\t1\n', 'r\t2\n', '']) {
      site.drop('a', text);
      await run(TIDY);
    }
    expect(movedTo(site.hdfs, ARCHIVE)).toEqual([
      ['a', 'r\t1\n'],
      ['a', 'r\t2\n'],
      ['a', ''],
    ]);
    expect([await site.stored(), site.waiting()]).toEqual([['r=1', 'r=2'], []]);
  });

  test('it also takes what was imported before it was given, even without --landing', async () => {
    const site = new Site();
    site.drop('a', 'r\t1\n');
    await run({ landing: undefined, minAgeSeconds: undefined });
    expect((await run(TIDY)).outcome).toBe('empty');
    expect([await site.stored(), namesIn(site, ARCHIVE)]).toEqual([['r=1'], ['a']]);
  });

  test.each(['sortRows', 'finishImport', 'writeReceipt', 'tidyLanding', `rename ${IN}/a`])(
    'a file that is replaced just before %s is neither lost nor archived unread',
    async (step) => {
      const site = new Site();
      site.drop('a', 'old\t1\n');
      site.before(step, () => site.drop('a', 'new\t2\n', Date.now() + 1000));
      await run(TIDY);
      const wasRead = !['sortRows', 'finishImport'].includes(step);
      if (wasRead) expect([site.waiting(), namesIn(site, ARCHIVE)]).toEqual([['a'], []]);
      await run(TIDY);
      expect(await site.stored()).toEqual(wasRead ? ['new=2', 'old=1'] : ['new=2']);
      expect(movedTo(site.hdfs, ARCHIVE)).toEqual([['a', 'new\t2\n']]);
    },
  );

  test('a file that cannot be moved gives a warning, and is moved later', async () => {
    const site = new Site();
    site.drop('a', 'r\t1\n');
    site.before(`rename ${IN}/a`, () => Promise.reject(denied('a')));
    const { outcome, notices } = await run(TIDY);
    expect([outcome, notices]).toEqual([
      'loaded',
      [expect.stringMatching(/^Could not move 1 file/)],
    ]);
    await run(TIDY);
    expect([await site.stored(), namesIn(site, ARCHIVE)]).toEqual([['r=1'], ['a']]);
  });
});

describe('--quarantine', () => {
  const many = Array.from({ length: 900 }, (_, i) => `r${i}\t1\n`).join('');
  const BAD = {
    'late-row': `${many}too\tmany\tfields\n${many}`,
    'first-row': 'alone\n',
    'cut.gz': gzipSync(many).subarray(0, -30),
    'sub/book': Buffer.from('PK\x03\x04\x14\0\0\0\0\0', 'latin1'),
  };

  test.each([{}, { 'hbase.bulkload.import.range.bytes': '4096' }])(
    'bad files go there with their reasons and no row loaded, and the others go on (%j)',
    async (settings) => {
      const site = new Site(settings);
      site.drop('a', 'a\t1\n');
      for (const [name, contents] of Object.entries(BAD)) site.drop(name, contents);
      site.drop('z', 'z\t1\n');
      const result = await run(TIDY);
      expect(result).toMatchObject({ outcome: 'loaded', quarantined: 4, waiting: 0 });
      expect(result.notices.filter((line) => line.startsWith('Moved to quarantine'))).toHaveLength(
        4,
      );
      expect([await site.stored(), site.waiting()]).toEqual([['a=1', 'z=1'], []]);
      expect(Object.fromEntries(movedTo(site.hdfs, QUARANTINE))).toEqual({
        ...Object.fromEntries(Object.entries(BAD).map(([name, bytes]) => [name, String(bytes)])),
        '_late-row.reason.txt': expect.stringContaining(`${IN}/late-row, line 901: `),
        '_first-row.reason.txt': expect.stringContaining(`${IN}/first-row, line 1: `),
        '_cut.gz.reason.txt': expect.stringContaining('gzip data is damaged'),
        'sub/_book.reason.txt': expect.stringContaining('zip archive'),
      });
      const { runs } = await hbaseHistory({ file: 'cut.gz' });
      expect(runs).toMatchObject([{ outcome: 'quarantined', cells: 0 }]);
    },
  );

  test("both moves work where the default file system is not HBase's", async () => {
    const site = new Site({ 'fs.defaultFS': 'hdfs://other' });
    site.drop('a', 'a\t1\n');
    site.drop('b', 'b\t1\nbad\n');
    const { files } = await run(TIDY);
    expect(files[0]).toMatchObject({ path: `hdfs://model${IN}/b`, outcome: 'skipped' });
    expect([namesIn(site, ARCHIVE), namesIn(site, QUARANTINE)]).toEqual([
      ['a'],
      ['_b.reason.txt', 'b'],
    ]);
  });

  test.each([
    ['a Delta table', ['t/_delta_log/0.json', 't/a.parquet'], /a Delta table/],
    ['a name that is too long to move', ['x'.repeat(240)], /too long/],
  ])('%s stays, and holds nothing up', async (_, names, message) => {
    const site = new Site();
    for (const name of [...names, 'z']) site.drop(name, 'z\t1\n');
    await expect(run(TIDY)).rejects.toThrow(message);
    expect([await site.stored(), site.waiting()]).toEqual([['z=1'], names]);
  });

  test('without it, a bad file fails the run and nothing moves', async () => {
    const site = new Site();
    site.drop('a', 'a\t1\n');
    site.drop('b', BAD['late-row']);
    await expect(run({ archive: ARCHIVE })).rejects.toMatchObject({ type: 'BadRows' });
    expect([await site.stored(), site.waiting()]).toEqual([[], ['a', 'b']]);
  });

  test('--max-bad-rows holds for each file', async () => {
    const site = new Site();
    for (const name of ['a', 'b', 'c'])
      site.drop(name, `${name}\t1\nbad\n${name === 'b' ? 'worse\n' : ''}`);
    const result = await run({ ...TIDY, maxBadRows: 1 });
    expect(result).toMatchObject({ quarantined: 1, imported: { rowsRejected: 2 } });
    expect(await site.stored()).toEqual(['a=1', 'c=1']);
  });

  test('a file whose rows are all bad goes there whatever the limit, and is told so', async () => {
    const site = new Site();
    site.drop('a', 'a\t1\n');
    await run(TIDY);
    site.drop('b', 'bad\n');
    const { files } = await run({ ...TIDY, maxBadRows: 9 });
    expect(files[0].reason).toMatch(/^in quarantine.*No other row of it makes a cell.$/);
  });

  test('a file that is moved back is tried again', async () => {
    const site = new Site();
    site.drop('a', 'a\t1\nbad\n');
    expect(await run(TIDY)).toMatchObject({ outcome: 'empty', quarantined: 1 });
    const path = Object.keys(filesBelow(site.hdfs, QUARANTINE)).find((name) => name.endsWith('/a'));
    site.hdfs.rename(`${QUARANTINE}/${path}`, `${IN}/a`);
    expect(await run({ ...TIDY, maxBadRows: 1 })).toMatchObject({
      outcome: 'loaded',
      quarantined: 0,
    });
  });

  test('a mended file that replaces a bad one just in time stays, and is imported', async () => {
    const site = new Site();
    site.drop('a', 'a\t1\nbad\n');
    site.before(`rename ${IN}/a`, () => site.drop('a', 'a\t1\n'));
    expect(await run(TIDY)).toMatchObject({ outcome: 'loaded', quarantined: 0 });
    expect([await site.stored(), namesIn(site, QUARANTINE)]).toEqual([['a=1'], []]);
    expect((await hbaseHistory({ outcome: 'quarantined' })).runs).toEqual([]);
  });

  test('a file that grew after its import goes there, since its first rows would repeat', async () => {
    const site = new Site();
    site.drop('a', 'a\t1\n');
    await run({ quarantine: QUARANTINE });
    site.hdfs.complete(`${IN}/a`, Buffer.from('a\t1\nb\t1\n'));
    const { files } = await run({ quarantine: QUARANTINE });
    expect(files[0].reason).toMatch(
      /^in quarantine.*changed in place since. Its earlier rows stay/,
    );
    expect(await site.stored()).toEqual(['a=1']);
  });

  test.each([
    ['too many columns', { columns: 'HBASE_ROW_KEY,a:x,a:y' }, /its options may be wrong/],
    [
      'a misspelt name',
      { columns: undefined, header: true, rowKey: 'kk', family: 'a' },
      /its options may be wrong/,
    ],
    [
      'a forgotten header',
      { columns: undefined, row: '$1', cell: ['a:x=long_bytes($2)'] },
      /its options may be wrong/,
    ],
    ['an unknown family', { columns: 'HBASE_ROW_KEY,z:x' }, /no column family "z"/],
    ['an archive below a file', { archive: `${IN}/a/b` }, /is a file/],
  ])('%s quarantines nothing', async (_, options, message) => {
    const site = new Site();
    for (const name of ['a', 'b']) site.drop(name, 'k\tx\nr\t1\n');
    await expect(run({ ...TIDY, ...options })).rejects.toThrow(message);
    expect([site.waiting(), site.hdfs.find(QUARANTINE)]).toEqual([['a', 'b'], undefined]);
  });

  test('nor does a family that a mapper needs and the table lacks', async () => {
    const map = ({ fields: [row, family] }) => [{ row, family, qualifier: 'x', value: '1' }];
    const site = new Site({}, { m: map });
    site.drop('a', 'r\ta\ns\tz\n');
    await expect(run({ ...TIDY, columns: undefined, mapper: 'm' })).rejects.toThrow(
      /no family "z"/,
    );
    expect(site.waiting()).toEqual(['a']);
  });

  test('an unreadable file stays, and fails the run after the others are loaded', async () => {
    const site = new Site();
    for (const name of ['a', 'b']) site.drop(name, `${name}\t1\n`);
    const read = site.hdfs.read.bind(site.hdfs);
    vi.spyOn(site.hdfs, 'read').mockImplementation((path, ...rest) => {
      if (path === `${IN}/a`) throw denied(path);
      return read(path, ...rest);
    });
    await expect(run(TIDY)).rejects.toThrow(/^This run has loaded 1 file.*in\/a: denied/s);
    expect([await site.stored(), site.waiting()]).toEqual([['b=1'], ['a']]);
  });

  test('files that disagree are imported one after the other', async () => {
    const site = new Site();
    site.drop('a', 'k\tname\na\t1\n');
    site.drop('b', 'k\tName\nb\t1\n');
    const result = await run({
      ...TIDY,
      columns: undefined,
      header: true,
      rowKey: 'k',
      family: 'a',
    });
    expect(result).toMatchObject({ imported: { files: 2 }, quarantined: 0 });
    expect(result.notices).toEqual([expect.stringMatching(/^Imported apart.*"Name"/)]);
  });

  test('a dry run says what would go there, and changes nothing', async () => {
    const site = new Site();
    site.drop('a', 'a\t1\n');
    site.drop('b', BAD['sub/book']);
    const { outcome, files } = await run({ ...TIDY, dryRun: true });
    expect([outcome, files]).toMatchObject([
      'planned',
      [{ reason: expect.stringMatching(/^would go to/) }],
    ]);
    expect([site.waiting(), site.hdfs.find(WORK_DIR)]).toEqual([['a', 'b'], undefined]);
  });
});

test.each([
  [{ landing: undefined }, /--min-age-seconds: it needs --landing/],
  [{ inputs: [IN, '/other'] }, /takes one directory/],
  [{ inputs: ['./in'] }, /uses no local disk/],
  [{ inputs: ['/missing'] }, /no such directory/],
  [{ output: '/out' }, /does not go with --landing/],
  [{ inputs: ['/'] }, /overlaps HBase's root/],
  [{ archive: '/hbase/data/x' }, /overlaps HBase's root/],
  [{ archive: IN }, /it is the landing directory/],
])('%j is refused', async (options, message) => {
  new Site();
  await expect(run(options)).rejects.toThrow(message);
});
