// Each command line goes to HBase's own tool and to ours, with a table and directories for each.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { loadSettings } from '../../lib/settings';
import { runCommand, startCommand } from '../support/command';
import { openHFile } from '../support/hfile-memory';
import { stored } from '../support/imports';
import { addDigests, localJobKeys, rowKey, TIMESTAMP } from '../support/java-tool';
import { temporalAddress } from '../support/sandbox';
import { scratchDir, type Target, useTables } from '../support/tables';

type Tool = 'completebulkload' | 'importtsv';

const tables = useTables();
const LONG = { tags: 'long' };
let home: string;

beforeAll(async () => void (home = await mkdtemp(path.join(tmpdir(), 'bulkload-test-'))));
afterAll(() => rm(home, { recursive: true, force: true }));

function runOurs(tool: Tool, args: string[]) {
  return runCommand([tool, ...args], { env: { ...tables.sandbox.env, HBASE_BULKLOAD_HOME: home } });
}

function hdfsUri(): string {
  return loadSettings({ confDirs: [tables.sandbox.confDir] }).get('fs.defaultFS')!;
}

/** Two targets that are set up alike, the first for the stock tool. */
class Twins {
  readonly stock = tables.name();
  readonly ours = tables.name();

  each<T>(work: (target: Target) => Promise<T>): Promise<T[]> {
    return Promise.all([work(this.stock), work(this.ours)]);
  }

  /** Returns what our command printed. */
  async run(tool: Tool, line: (target: Target) => string[], exitCodes = [0, 0]) {
    const job = await tables.java.startStock(tool, line(this.stock));
    const [code, ours] = await Promise.all([job.exitCode, runOurs(tool, line(this.ours))]);
    expect([code, ours.code], `${job.output()}\n${ours.stderr}`).toEqual(exitCodes);
    return ours;
  }

  /** Compares cells, split points and families, and returns them. */
  async expectEqual() {
    const [stock, ours] = await this.each(async ({ table }) => {
      const { families, splitKeys } = await tables.java.describeTable(table);
      return { families, splitKeys, cells: await tables.java.storedCells(table) };
    });
    expect(ours).toEqual(stock);
    return ours;
  }

  load(dir: (target: Target) => string) {
    return this.run('completebulkload', (target) => [dir(target), target.table]);
  }
}

describe('completebulkload', () => {
  test('creates the same table', async () => {
    const twins = new Twins();
    await twins.each(async ({ source }) => {
      await tables.java.mkdirs(`${source}/empty`);
      return tables.write(source, {
        'a/1': { rows: [0, 20], compression: 'GZ' },
        'b/overlapping': { rows: [10, 30] },
        'a/touching': { rows: [29, 40], compression: 'GZ' },
        'b/one-row': { rows: [45, 46] },
        'a/2': { rows: [50, 60], compression: 'GZ' },
      });
    });

    // To Hadoop this is in the user's HDFS home.
    const { stderr } = await twins.run('completebulkload', ({ table }) => [
      '-Dhbase.loadincremental.validate.hfile=false',
      ...['-D', 'hbase.loadincremental.threads.max=2'],
      ...[`./${table}`, table],
    ]);

    const { families, splitKeys, cells } = await twins.expectEqual();
    expect(families.map((f) => `${f.name} ${f.compression}`)).toEqual([
      'a GZ',
      'b NONE',
      'empty NONE',
    ]);
    expect([splitKeys, cells.length]).toEqual([[rowKey(45), rowKey(50)], 248]);
    expect(await twins.each(({ source }) => tables.filesIn(source))).toEqual([[], []]);
    expect(stderr).toMatch(/^Note: hbase.loadincremental.validate.hfile \(-D\) is not needed/);
  });

  test('cuts files alike, with keys from -conf and a path by -fs', LONG, async () => {
    const twins = new Twins();
    const [written] = await twins.each(async (target) => {
      await tables.create([100, 200, 300], ['a', 'b'], target);
      return tables.write(target.source, {
        'a/wide': { rows: [0, 400], compression: 'SNAPPY', encoding: 'FAST_DIFF', tags: true },
        'b/fitting': { rows: [100, 200] },
      });
    });
    const dir = await scratchDir();
    const property = '<property><name>always.copy.files</name><value>true</value></property>';
    await writeFile(`${dir}/job.xml`, `<configuration>${property}</configuration>`);
    await writeFile(`${dir}/extra.jar`, '');

    const { stderr } = await twins.run('completebulkload', ({ source, table }) => [
      ...['-conf', `${dir}/job.xml`, '-fs', hdfsUri(), '-libjars', `${dir}/extra.jar`],
      ...['-Dhbase.mapreduce.bulkload.by.family=true', source, table],
    ]);

    await twins.expectEqual();
    await tables.expectHolds(twins.ours.table, written);
    const [stockLeft, oursLeft] = await twins.each(({ source }) => tables.filesIn(source));
    // The stock tool removes a file that it has cut, even when told to copy, and leaves its pieces.
    expect(stockLeft.filter((name) => !name.startsWith('a/.tmp/'))).toEqual(['b/fitting']);
    expect(oursLeft).toEqual(['a/wide', 'b/fitting']);
    expect(stderr).toContain('-libjars is not needed');
  });

  test("-loadTable takes a copy of a table's directory", LONG, async () => {
    const { target: origin, written } = await tables.prepareAligned();
    expect((await runOurs('completebulkload', [origin.source, origin.table])).code).toBe(0);
    const tableDir = await tables.dirOf(origin.table);
    const twins = new Twins();
    await twins.each(async (target) => {
      await tables.create([150], ['a', 'b'], target);
      for (const file of await tables.filesIn(tableDir)) {
        const bytes = await tables.java.readFile(`${tableDir}/${file}`, { user: 'hdfs' });
        await tables.java.writeFile(`${target.source}/${file}`, bytes);
      }
    });
    const line = ({ source, table }: Target) => [source, table, '-loadTable'];

    const unflagged = await runOurs('completebulkload', line(twins.ours).slice(0, 2));
    const served = await runOurs('completebulkload', line({ ...twins.ours, source: tableDir }));
    const missing = await runOurs('completebulkload', line({ ...twins.ours, table: 'missing' }));
    await twins.run('completebulkload', line);
    const again = await runOurs('completebulkload', line(twins.ours));

    expect([unflagged.code, served.code, missing.code, again.code]).toEqual([1, 1, 1, 0]);
    expect(unflagged.stderr).toContain('pass --region-dirs');
    expect(served.stderr).toContain("it is among HBase's own tables");
    expect(missing.stderr).toContain('table missing: it does not exist');
    expect(again.stdout).toContain('Nothing to do');
    await twins.expectEqual();
    await tables.expectHolds(twins.ours.table, written);
    await tables.expectHolds(origin.table, written);
  });

  test('differs on purpose in its exit codes, and in keeping the encoding', LONG, async () => {
    const twins = new Twins();
    await twins.each(({ source }) =>
      tables.write(source, { 'a/1': { rows: [0, 10], encoding: 'DIFF' } }),
    );
    const line = ({ source, table }: Target) => [source, table];

    await twins.run('completebulkload', ({ source }) => [source], [255, 2]);
    await twins.run('completebulkload', line, [0, 0]);
    await twins.run('completebulkload', line, [255, 0]);

    const [stock, ours] = await twins.each(({ table }) => tables.java.describeTable(table));
    expect([stock.families[0].encoding, ours.families[0].encoding]).toEqual(['NONE', 'DIFF']);
    await tables.expectHolds(ours.table, await tables.java.digestStoreFiles(stock.table));
  });

  test('create.table=no creates nothing', LONG, async () => {
    const twins = new Twins();
    await twins.each(({ source }) => tables.write(source, { 'a/1': { rows: [0, 10] } }));

    await twins.run('completebulkload', (t) => ['-Dcreate.table=no', t.source, t.table], [1, 1]);

    expect(await twins.each(({ table }) => tables.java.tableExists(table))).toEqual([false, false]);
    expect(await tables.filesIn(twins.ours.source)).toEqual(['a/1']);
  });

  test(
    'a family that the table lacks fails the load, unless it is to be ignored',
    LONG,
    async () => {
      const twins = new Twins();
      const [written] = await twins.each(async (target) => {
        await tables.create([100], ['a'], target);
        await tables.write(target.source, { 'x/1': { rows: [100, 110] } });
        return tables.write(target.source, { 'a/1': { rows: [0, 10] } });
      });
      const line = (t: Target) => ['-Dignore.unmatched.families=yes', t.source, t.table];

      await twins.run('completebulkload', (t) => line(t).slice(1), [1, 1]);
      await tables.expectHolds(twins.ours.table, addDigests());
      // The stock tool goes on offering the other family, and fails once it has loaded the rest.
      const { stderr } = await twins.run('completebulkload', line, [1, 0]);

      await twins.expectEqual();
      await tables.expectHolds(twins.ours.table, written);
      expect(await tables.filesIn(twins.ours.source)).toEqual(['x/1']);
      expect(stderr).toContain('Leaving 1 file in the source, because the table has no family x');
    },
  );
});

test("importtsv without an output gives the cells of the stock tool's Puts", async () => {
  const twins = new Twins();
  await twins.each(async (target) => {
    await tables.create([], ['d'], target);
    await tables.java.writeFile(`${target.source}/in`, 'a\t1\n2###b\t3###');
  });
  const keys = [
    ...localJobKeys(await scratchDir()),
    '-Dimporttsv.columns=HBASE_ROW_KEY,d:v',
    `-Dimporttsv.timestamp=${TIMESTAMP}`,
    '-Dtextinputformat.record.delimiter=###',
  ];

  const { stderr } = await twins.run('importtsv', ({ table, source }) => [...keys, table, source]);
  await tables.java.operate(twins.stock.table, { action: 'flush' });

  const { cells } = await twins.expectEqual();
  expect(cells).toEqual([stored('a', 'd:v', '1\n2'), stored('b', 'd:v', '3')]);
  expect(stderr).toContain('replication and coprocessors see no Puts');
});

describe('importtsv', LONG, () => {
  const out = ({ source }: Target) => `${source}/out`;

  async function prepare(files: Record<string, string | Buffer>, ...keys: string[]) {
    const twins = new Twins();
    await twins.each(async ({ source }) => {
      for (const [name, text] of Object.entries(files)) {
        await tables.java.writeFile(`${source}/in/${name}`, text);
      }
    });
    const jobKeys = localJobKeys(await scratchDir());
    const line = (target: Target) => [
      ...jobKeys,
      ...keys,
      `-Dimporttsv.bulk.output=${out(target)}`,
      ...[target.table, `${target.source}/in`],
    ];
    return { twins, line };
  }

  test('skips the same lines, and creates the same table', async () => {
    const bad = ['no separator', 'x,k5,too,many,fields', 'x,,no key'];
    const { twins, line } = await prepare(
      {
        'a.csv': [
          '\ufeffx,k1,y,z',
          '"x,k2,y",',
          bad[0],
          '',
          'short,k3',
          bad[1],
          ',,,',
          bad[2],
        ].join('\r\n'),
        'b.gz': gzipSync(' ,k4,\xe9\n'),
        _hidden: 'x,k6,y,z\n',
      },
      '-Dimporttsv.columns=d:a,HBASE_ROW_KEY,e,d:b',
      '-Dimporttsv.separator=,',
      `-Dimporttsv.timestamp=${TIMESTAMP}`,
    );

    const { stdout, stderr } = await twins.run('importtsv', line);
    expect((await twins.expectEqual()).cells).toEqual([]);
    await twins.load(out);

    const { cells } = await twins.expectEqual();
    expect(cells).toHaveLength(9);
    expect(cells).toContain(stored('k3', 'd:a', 'short'));
    const [, rejects] = /Rejected 3 bad rows; see (\S+)/.exec(stdout)!;
    expect(String(await tables.java.readFile(`${rejects}/00000-a.csv`))).toBe(
      `\ufeff${bad.join('\n')}\n`,
    );
    expect(stderr).toContain('mapreduce.local.map.tasks.maximum (-D) is not needed');
  });

  test.each(['TsvImporterMapper', 'TsvImporterTextMapper'])(
    'treats the special columns as %s does, in the format asked for',
    async (mapper) => {
      const ttl = '\x00\x02\x00\x00\x00\x00\x00\x00';
      const rows = Array.from({ length: 300 }, (_, i) =>
        [
          `row${String(i % 150).padStart(10, '0')}`,
          TIMESTAMP + i,
          i % 3 ? i : '',
          ttl,
          'k=>v',
          'last',
        ].join('\t'),
      );
      const bad = ['k\tsoon\tv', `k\t1\tv\t${ttl}`];
      const { twins, line } = await prepare(
        { part: [...rows, ...bad].join('\n') },
        '-Dimporttsv.columns=HBASE_ROW_KEY,HBASE_TS_KEY,a:x,HBASE_CELL_TTL,HBASE_ATTRIBUTES_KEY,a:y',
        `-Dimporttsv.mapper.class=org.apache.hadoop.hbase.mapreduce.${mapper}`,
        '-Dimporttsv.skip.empty.columns=true',
        '-Dhbase.mapreduce.hfileoutputformat.compression=gz',
        '-Dhbase.mapreduce.hfileoutputformat.datablock.encoding=PREFIX',
      );
      await twins.each((target) => tables.create([50, 100], ['a'], target));

      await twins.run('importtsv', line);
      const formats = await twins.each(async (target) => {
        const names = (await tables.filesIn(out(target))).filter((name) => name !== '_SUCCESS');
        const files = await Promise.all(
          names.map((n) => tables.java.readFile(`${out(target)}/${n}`)),
        );
        const readers = await Promise.all(files.map((bytes) => openHFile(bytes)));
        return readers.map(({ info }) => `${info.compression} ${info.encoding}`);
      });
      await twins.load(out);

      expect(formats).toEqual([Array(3).fill('GZ PREFIX'), Array(3).fill('GZ PREFIX')]);
      const { cells } = await twins.expectEqual();
      const tagged = cells.filter((cell) => cell.includes(' tags '));
      expect([cells.length, tagged.length]).toEqual(
        mapper.includes('Text') ? [600, 600] : [500, 0],
      );
    },
  );

  test('-fs decides where bare paths lead', async () => {
    const { table, source } = await tables.create();
    const input = path.join(await scratchDir(), 'in.tsv');
    await writeFile(input, 'k\tv\n');
    const hdfs = hdfsUri();

    const written = await runOurs('importtsv', [
      ...['-fs', 'local', '-Dimporttsv.columns=HBASE_ROW_KEY,a:x'],
      ...[`-Dimporttsv.timestamp=${TIMESTAMP}`, `-Dimporttsv.bulk.output=${hdfs}${source}`],
      ...[table, input],
    ]);
    // The worker's bare paths are local, so it must be told the file system.
    const env = { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporalAddress() };
    const worker = startCommand(['worker', '--task-queue', table, '-Dfs.defaultFS=file:///'], {
      env,
    });
    onTestFinished(() => void worker.child.kill('SIGKILL'));
    const loaded = await runCommand(
      ['completebulkload', '-fs', hdfs, source, table, '--task-queue', table],
      { env },
    );

    expect([written.code, loaded.code], written.stderr + loaded.stderr).toEqual([0, 0]);
    expect(await tables.java.storedCells(table)).toEqual([stored('k', 'a:x', 'v')]);
  });

  test('skip.bad.lines=false fails at a bad line', async () => {
    const { twins, line } = await prepare(
      { part: 'k1\tv\nk2\n' },
      '-Dimporttsv.columns=HBASE_ROW_KEY,a:x',
      '-Dimporttsv.skip.bad.lines=false',
    );

    const { stderr } = await twins.run('importtsv', line, [1, 1]);

    expect(stderr).toContain('part, line 2: it has 1 field where 2 are expected');
    expect(await twins.each((t) => tables.java.exists(`${out(t)}/_SUCCESS`))).toEqual([
      false,
      false,
    ]);
  });

  test('differs on purpose when every line is bad', async () => {
    const columns = '-Dimporttsv.columns=HBASE_ROW_KEY,a:x';
    const { twins, line } = await prepare({ part: 'k1,v\nk2,v\n' }, columns);

    const { stderr } = await twins.run('importtsv', line, [0, 1]);

    expect(stderr).toContain("It fits with --separator ','");
  });

  test.each([
    ['importtsv.dry.run=true', [0, 0]],
    ['create.table=no', [1, 1]],
  ])('%s leaves no table and no output', async (key, exitCodes) => {
    const columns = '-Dimporttsv.columns=HBASE_ROW_KEY,a:x';
    const { twins, line } = await prepare({ part: 'k1\tv\n' }, columns, `-D${key}`);

    await twins.run('importtsv', line, exitCodes);

    expect(await twins.each(({ table }) => tables.java.tableExists(table))).toEqual([false, false]);
    expect(await twins.each((t) => tables.java.exists(out(t)))).toEqual([false, false]);
  });
});
