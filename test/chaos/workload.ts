import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import {
  type Digest,
  type HFileSpec,
  type JavaTool,
  rowKey,
  TIMESTAMP,
} from '../support/java-tool';
import { convertedBytes, SAMPLE_SCHEMA } from '../support/warehouse-files';

export const REGIONS = 12;
export const ROWS_PER_REGION = 1000;
/** So low that a few overlapping files have to be merged, and a small import takes many tasks. */
export const WORKER_ARGS = [
  'hbase.mapreduce.bulkload.max.hfiles.perRegion.perFamily=3',
  'hbase.bulkload.import.range.bytes=2000000',
].flatMap((setting) => ['-D', setting]);

const COLUMNS = 'HBASE_ROW_KEY,a:q0,b:q1,a:q2,b:q3';
const STARTS = Array.from({ length: REGIONS }, (_, index) => index * ROWS_PER_REGION);

export interface Workload {
  table: string;
  source: string;
  written: Digest;
  /** The command that puts it into the table. */
  args: string[];
}

/** Files of two families, to be loaded whole, cut and merged. */
export async function prepare(java: JavaTool, seed: number): Promise<Workload> {
  const { table, source } = await createTable(java);
  const file = (family: string, name: string, from: number, to: number): HFileSpec => ({
    path: `${source}/${family}/${name}`,
    family,
    rows: { from, to },
    qualifierPrefix: name,
    qualifiers: 2,
    seed,
  });
  const written = await java.writeHFiles([
    file('a', 'across', 0, REGIONS * ROWS_PER_REGION),
    ...STARTS.map((from) => file('b', `aligned${from}`, from, from + ROWS_PER_REGION)),
    ...[1, 2, 3, 4].map((n) => file('b', `small${n}`, 1900, 2100)),
  ]);
  return { table, source, written, args: ['load', source, table] };
}

/** Quoted CSV for two families, to be sorted in several ranges. */
export async function prepareImport(java: JavaTool, seed: number): Promise<Workload> {
  const { table, source } = await createTable(java);
  const [path, rows] = [`${source}/in.csv`, REGIONS * ROWS_PER_REGION];
  const written = await java.writeText({
    path,
    rows,
    seed,
    csv: true,
    families: ['a', 'b', 'a', 'b'],
  });
  const options = ['--columns', COLUMNS, '--timestamp', `${TIMESTAMP}`];
  return { table, source, written, args: ['import', path, table, ...options] };
}

/** Parquet or ORC in a partition, mapped by expressions, with row groups or stripes for several tasks. */
export async function prepareColumnar(java: JavaTool, seed: number): Promise<Workload> {
  const { table, source } = await createTable(java);
  const [path, rows] = [`${source}/in.tsv`, REGIONS * ROWS_PER_REGION];
  const written = await java.writeText({ path, rows, seed, families: ['a', 'b', 'a', 'b'] });
  const bytes = await convertedBytes(await java.readFile(path), {
    format: seed % 2 ? 'parquet' : 'orc',
    schema: SAMPLE_SCHEMA,
    rowGroupRows: ROWS_PER_REGION,
  });
  const partition = `${source}/time=${TIMESTAMP}`;
  await java.writeFile(`${partition}/000000_0`, bytes);
  const cells = ['a:q0=q0', 'b:q1=q1', 'a:q2=q2', 'b:q3=q3'].flatMap((cell) => ['--cell', cell]);
  const options = ['--row', 'k', ...cells, '--cell-time', 'time'];
  return { table, source, written, args: ['import', partition, table, ...options] };
}

/** With compaction on. */
async function createTable(java: JavaTool) {
  const table = `chaos_${randomUUID().slice(0, 8)}`;
  const families = [{ name: 'a' }, { name: 'b' }];
  await java.createTable({
    table,
    families,
    splitKeys: STARTS.slice(1).map(rowKey),
    compaction: true,
  });
  return { table, source: `/user/loader/${table}` };
}

/** Throws if a cell was lost, loaded twice, or is not served. */
export async function check(java: JavaTool, workload: Workload): Promise<void> {
  await checkCommitted(java, workload);
  const { table, written } = workload;
  assert.deepEqual(await java.digestScan(table), written, 'A scan differs from the input');
}

/** Counts in the files that loads committed, archived or not, and in none that HBase wrote itself. */
export async function checkCommitted(java: JavaTool, { table, written }: Workload): Promise<void> {
  assert.deepEqual(
    await java.digestCommitted(table),
    written,
    'The committed files differ from the input',
  );
}
