// What the stock tools' command lines become, before any server is asked.
import { writeFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { hadoopPath, parseStockArguments } from '../../cli/stock/arguments';
import { LOADER_SYNTAX, toLoadInput } from '../../cli/commands/completebulkload';
import { IMPORTER_SYNTAX, toImportInput } from '../../cli/commands/importtsv';
import { StockKeys } from '../../cli/stock/keys';
import { parseSyntax } from '../../lib/records/text/separator';
import { runCommand } from '../support/command';
import { scratchDir } from '../support/tables';

const NEEDED = ['-Dimporttsv.columns=HBASE_ROW_KEY,d:a,d:b', '-Dimporttsv.bulk.output=/out'];

function loading(options: string[], confDirs: string[] = [], hasOwnWorker = true) {
  const args = parseStockArguments([...options, '/dir', 't'], LOADER_SYNTAX);
  const keys = new StockKeys(args, confDirs, hasOwnWorker);
  return { input: toLoadInput(args, keys), ...keys.conclude('completebulkload') };
}

function importing(options: string[], flags = {}) {
  const args = parseStockArguments([...options, 't', '/in'], IMPORTER_SYNTAX);
  const keys = new StockKeys(args, [], true);
  return { input: toImportInput(args, keys, flags), ...keys.conclude('importtsv') };
}

async function siteFile(name: string, values: Record<string, string>) {
  const dir = await scratchDir();
  const properties = Object.entries(values).map(
    ([key, value]) => `<property><name>${key}</name><value>${value}</value></property>\n`,
  );
  await writeFile(`${dir}/${name}`, `<configuration>${properties.join('')}</configuration>`);
  return { dir, file: `${dir}/${name}` };
}

describe('arguments', () => {
  test.each([
    [['/dir'], 'DIR and TABLE are needed, and it got "/dir"'],
    [['/dir', 't', 'yes'], 'it got "/dir", "t", "yes"'],
    [['/dir', 't', '-Dcreate.table=no'], '-D: the stock tool does not read it after DIR'],
    [['-Dcreate.table', '/dir', 't'], '-D create.table: it is not a key with a value'],
    [['-conf'], '-conf: it needs a value'],
    [['--keepsource', '/dir', 't'], '--keepsource: no such option'],
    [['-tokenCacheFile', 'f', '/dir', 't'], "Hadoop's token files are not read"],
  ])('%j are refused', (words, message) => {
    expect(() => parseStockArguments(words, LOADER_SYNTAX)).toThrow(message);
  });

  test('a path with ./ is on HDFS, as for Hadoop, unless it could be local', () => {
    expect(['./no-such/x', 'x', 'file:///x'].map(hadoopPath)).toEqual([
      'no-such/x',
      'x',
      'file:///x',
    ]);
    for (const path of ['./cli', '../no-such', '.']) {
      expect(() => hadoopPath(path)).toThrow('it could mean a path on HDFS or a local one');
    }
  });

  test('our own options mix with them, and wrong usage exits with 2', async () => {
    const { code, stdout } = await runCommand(['importtsv', '-D', 'a=b', '--json', 't', '/in']);

    expect(code).toBe(2);
    expect(JSON.parse(stdout).error.message).toMatch(/1 problem.*\n.*columns: it is missing/);
  });
});

describe('completebulkload', () => {
  test("has the stock tool's defaults", () => {
    expect(loading([])).toEqual({
      input: {
        source: '/dir',
        table: 't',
        createTable: true,
        keepSource: false,
        regionDirs: false,
        skipUnknownFamilies: false,
      },
      notes: [],
      overrides: {},
    });
    expect(loading(['-loadTable']).input).toMatchObject({ regionDirs: true, createTable: false });
  });

  test('-D wins over -conf, and that over the site files', async () => {
    const threads = 'hbase.loadincremental.threads.max';
    const site = await siteFile('hbase-site.xml', {
      'create.table': 'no',
      'always.copy.files': 'false',
      'hbase.client.retries.number': '3',
      'hbase.regionserver.handler.count': '30',
    });
    const { file } = await siteFile('job.xml', {
      'always.copy.files': 'TRUE',
      [threads]: '2',
      'hbase.rpc.timeout': '5',
    });

    const { input, notes, overrides } = loading(
      ['-D', `${threads}=3`, `-conf=${file}`],
      [site.dir],
    );

    expect(input).toMatchObject({ createTable: false, keepSource: true, concurrency: 3 });
    expect(overrides).toEqual({ 'hbase.rpc.timeout': '5' });
    expect(notes).toEqual([
      expect.stringContaining(`retries.number (${site.file}:3) is not needed`),
    ]);
  });

  test('a key that asks for locality is said to be ignored, and what that costs', () => {
    expect(loading(['-Dhbase.bulkload.locality.sensitive.enabled=true']).notes).toEqual([
      expect.stringMatching(/is ignored: .* not put on their region's host.* major compaction/),
    ]);
  });

  test('a key in a site file is refused like one on the command line', async () => {
    const key = 'hbase.loadincremental.fail.if.need.split.hfile';
    const { dir, file } = await siteFile('core-site.xml', { [key]: 'true' });

    expect(() => loading([], [dir])).toThrow(`${key} (${file}:1): a file that crosses regions`);
    expect(loading([`-D${key}=false`], [dir]).notes).toEqual([]);
  });

  test.each([
    ['create.table=true', 'counts as "no"', { createTable: false }],
    ['ignore.unmatched.families=true', 'counts as "no"', { skipUnknownFamilies: false }],
    ['mapreduce.job.queuename=etl', 'no MapReduce job runs', {}],
    ['always.copy.file=true', 'is not a key of completebulkload', { keepSource: false }],
  ])('-D%s is remarked on', (pair, remark, input) => {
    expect(loading([`-D${pair}`])).toMatchObject({
      input,
      notes: [expect.stringContaining(remark)],
    });
  });

  test('a value that Hadoop would pass over is refused', () => {
    expect(() => loading(['-Dalways.copy.files=yes'])).toThrow('"yes" is not true or false');
  });

  test('a note never shows a value, which may be a password', () => {
    const { notes, overrides } = loading(['-Dstore.password=hunter2']);

    expect([notes.length, overrides]).toEqual([1, { 'store.password': 'hunter2' }]);
    expect(notes[0]).not.toContain('hunter2');
  });

  test('says so if a setting cannot reach the workers', () => {
    const key = 'hbase.mapreduce.bulkload.max.hfiles.perRegion.perFamily';

    expect(loading([`-D${key}=99`])).toMatchObject({ notes: [], overrides: { [key]: '99' } });
    expect(loading([`-D${key}=99`], [], false).notes).toEqual([
      expect.stringContaining('counts only if the workers have it too'),
    ]);
  });
});

describe('importtsv', () => {
  test("has the stock tool's defaults", () => {
    expect(importing(NEEDED).input).toEqual({
      inputs: ['/in'],
      table: 't',
      output: '/out',
      columns: 'HBASE_ROW_KEY,d:a,d:b',
      format: 'tsv',
      minFields: 2,
      maxBadRows: Number.MAX_SAFE_INTEGER,
      skipEmpty: false,
      createTable: true,
      dryRun: false,
    });
  });

  test('without an output it loads, and says what that means', () => {
    const { input, notes } = importing([NEEDED[0]]);

    expect(input.output).toBeUndefined();
    expect(notes).toEqual([expect.stringContaining('replication and coprocessors see no Puts')]);
  });

  test.each(['\n', '\\n', 'tab', '§'])('the record delimiter %j is taken as it is', (text) => {
    const { input } = importing([
      ...NEEDED,
      '-Dimporttsv.separator=;',
      `-Dtextinputformat.record.delimiter=${text}`,
    ]);

    expect(parseSyntax(input).recordSeparator).toBe(Buffer.from(text).toString('latin1'));
  });

  test.each([' ', '\t', '='])('the separator %j is taken as it is', (separator) => {
    expect(importing([...NEEDED, `-Dimporttsv.separator=${separator}`]).input.separator).toBe(
      separator,
    );
  });

  test.each([
    [['importtsv.mapper.class=my.Mapper'], 'no Java code runs'],
    [['importtsv.timestamp=today'], 'is not a whole number'],
    [['importtsv.timestamp=9223372036854775807'], 'is not a whole number from 0'],
    [['importtsv.columns=HBASE_ROW_KEY,d:a,HBASE_CELL_VISIBILITY'], 'visibility labels'],
    [['importtsv.separator='], 'it is empty'],
    [['mapreduce.input.linerecordreader.line.maxlength=9'], 'for its length'],
    [['importtsv.bulk.output='], 'leave it out to load'],
    [['hbase.mapreduce.hfileoutputformat.compaction.exclude=true'], 'minor compactions'],
    [['importtsv.dry.run=true', 'importtsv.skip.bad.lines=false'], 'would pass bad lines'],
  ])('%j is refused', (pairs, reason) => {
    expect(() => importing([...NEEDED, ...pairs.map((pair) => `-D${pair}`)])).toThrow(reason);
  });

  test("--mapper takes a Java mapper's place", () => {
    const { input, notes } = importing([...NEEDED, '-Dimporttsv.mapper.class=my.Mapper'], {
      mapper: 'mine',
    });

    expect([input.columns, input.minFields, notes.length]).toEqual([undefined, undefined, 2]);
  });
});
