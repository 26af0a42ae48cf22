// The states in which a release's loads and imports are recorded, and the inputs whose IDs are.
import { type JavaTool, TIMESTAMP } from '../support/java-tool';
import { FAMILIES, homeOf, SPLIT_KEYS } from './stored-job';

export interface Job {
  options?: object;
  /** A quota on the table keeps HBase from taking files. */
  stuck?: boolean;
  /** The WebHDFS calls that lead to the one at which the worker stops. */
  stopAt?: RegExp[];
  cancel?: { discard?: boolean };
}

const publishing = (record: string) => new RegExp(`destination=[^&]*/${record}`);
const STAGED = /\.staged\?/;
const SECOND_CLAIM = publishing('claim-[^/]+\\.open/[1-9]');
const SECOND_CALL = [STAGED, publishing('round-\\d.task-\\d.staging')];

export const JOBS: Record<string, Job> = {
  'load-finished': { options: { verify: true } },
  'load-finished-kept': { options: { keepSource: true } },
  'load-stuck': { stuck: true, options: { verify: true } },
  'load-cancelled': { stopAt: SECOND_CALL, cancel: {} },
  'load-discarded': { stopAt: SECOND_CALL, cancel: { discard: true } },
  'load-half-claimed': { stopAt: [SECOND_CLAIM] },
  'load-half-copied': { stopAt: [SECOND_CLAIM], options: { keepSource: true } },
  'load-staged': { stopAt: [STAGED] },
  'load-unconfirmed': { stopAt: [STAGED, publishing('round-\\d.task-\\d.outcome')] },
  'import-finished': { options: { verify: true } },
  'import-written': { options: { output: 'out' } },
  'import-stuck': { stuck: true },
  'import-cancelled': { stopAt: [publishing('import/round-1.task-1')], cancel: {} },
  'import-half-written': { stopAt: [publishing('import/round-2.task-1')] },
  'import-half-claimed': { stopAt: [publishing('claim.json')] },
};

/** Creates the table and the source: HFiles to be loaded whole, cut and merged, or text. */
export async function prepareJob(java: JavaTool, name: string, table: string) {
  await java.createTable({ table, families: FAMILIES, splitKeys: SPLIT_KEYS });
  const home = homeOf(table);
  const common = { table, workDir: `${home}/work`, concurrency: 1, ...JOBS[name].options };
  if (name.startsWith('import')) {
    const path = `${home}/in.csv`;
    const families = ['a', 'b', 'a', 'b'];
    const written = await java.writeText({ path, rows: 60, csv: true, families });
    const text = {
      inputs: [path],
      columns: 'HBASE_ROW_KEY,a:q0,b:q1,a:q2,b:q3',
      timestamp: TIMESTAMP,
    };
    const output = 'output' in common && { output: `${home}/${common.output}` };
    return { written, input: { ...common, ...text, ...output } };
  }
  const files = { 'a/v': [0, 10], 'a/w': [10, 30], 'b/x': [30, 40], 'b/y': [30, 40] };
  const written = await java.writeHFiles(
    Object.entries({ ...files, 'b/z': [30, 40] }).map(([file, [from, to]]) => ({
      path: `${home}/in/${file}`,
      family: file[0],
      rows: { from, to },
      qualifierPrefix: file[2],
      qualifiers: 1,
      valueBytes: 8,
    })),
  );
  return { written, input: { ...common, source: `${home}/in` } };
}

/** So low that the files of `b` are merged, and the text is sorted in several runs. */
export const JOB_SETTINGS = {
  'hbase.mapreduce.bulkload.max.hfiles.perRegion.perFamily': '2',
  'hbase.bulkload.import.range.bytes': '4096',
};

const LOAD = { clusterId: '6f1c2a9e-0000-4000-8000-000000000001', table: 't', source: '/in' };
const TEXT = { clusterId: LOAD.clusterId, table: 't', inputs: ['/in.csv'] };
const COLUMNS = { ...TEXT, columns: 'HBASE_ROW_KEY,d:x' };
const BY_NAME = { ...TEXT, header: true, rowKey: 'id', family: 'd' };
const LIMITS = { concurrency: 3, concurrencyPerServer: 1, maxMegabytesPerSecond: 5 };
const HANDLING = { verify: true, compact: true, createTable: true, workDir: '/work', ...LIMITS };

/** Each option that is part of an ID, and the others, which must stay out of it. */
export const ID_INPUTS = [
  ...[
    {},
    { clusterId: undefined },
    { clusterId: undefined, cluster: 'east' },
    { table: 'default:t' },
    { table: 'sales:orders.v-2' },
    { table: 'x'.repeat(80) },
    { source: '/in/' },
    { source: '/données/a b%20/日本' },
    { source: 'hdfs://other:8020/in' },
    { key: 'again' },
    { ...HANDLING, keepSource: true, regionDirs: true, skipUnknownFamilies: true },
  ].map((change) => ({ ...LOAD, ...change })),
  ...[
    {},
    { inputs: ['/b/*.csv', '/a'] },
    { inputs: ['/a', '/b/*.csv'] },
    { key: 'again' },
    { timestamp: 0 },
    { timestamp: TIMESTAMP },
    { header: true },
    { header: false, skipLines: 0, skipEmpty: false },
    { format: 'tsv' },
    { separator: '\\x01' },
    { encoding: 'utf-16le' },
    { skipLines: 2 },
    { skipEmpty: true },
    { output: '/out' },
    { header: true, format: 'csv', separator: ';', skipLines: 1, skipEmpty: true, key: 'k' },
    { ...HANDLING, minFields: 1, maxBadRows: 9, requireSuccess: true },
  ].map((change) => ({ ...COLUMNS, ...change })),
  BY_NAME,
  { ...BY_NAME, ignore: [] },
  { ...BY_NAME, ignore: ['note'] },
  { ...TEXT, mapper: 'orders' },
];
