import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import type { ImportRequest } from '../../client';
import { type TableSpec, TIMESTAMP } from './java-tool';
import type { Tables } from './tables';

export const SAMPLE_COLUMNS = 'HBASE_ROW_KEY,a:q0,b:q1,a:q2,b:q3';

/** As HBase's Bytes.toStringBinary spells it. */
export function binary(text: string | Buffer): string {
  const escape = (char: string) =>
    `\\x${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return Buffer.from(text)
    .toString('latin1')
    .replace(/[^ -~]|\\/g, escape);
}

/** A put at the tests' timestamp, as `storedCells` spells it. */
export function stored(row: string, column: string, value: string | Buffer): string {
  return `${binary(row)}/${binary(column)}/${TIMESTAMP}/Put=${binary(value)}`;
}

/** A table with the family d, and these files in a directory on HDFS. */
export async function prepareFiles(
  tables: Tables,
  files: Record<string, string | Buffer>,
  spec: Partial<TableSpec> = {},
): Promise<{ dir: string; table: string; request: ImportRequest }> {
  const { source: dir, table } = tables.name();
  await Promise.all([
    tables.java.createTable({ table, families: [{ name: 'd' }], ...spec }),
    ...Object.entries(files).map(([name, text]) => tables.java.writeFile(`${dir}/${name}`, text)),
  ]);
  return { dir, table, request: { inputs: [dir], table, timestamp: TIMESTAMP } };
}

/** Generated rows for the families a and b, which take many tasks on the cluster called `tiny`. */
export async function prepareSample(
  tables: Tables,
  rows: number,
  name = 'in.tsv',
  target = tables.name(),
) {
  const { source, table } = target;
  const path = `${source}/${name}`;
  const written = await tables.java.writeText({
    path,
    rows,
    families: ['a', 'b', 'a', 'b'],
    csv: name.endsWith('.csv'),
  });
  const request = {
    inputs: [path],
    table,
    columns: SAMPLE_COLUMNS,
    timestamp: TIMESTAMP,
    cluster: 'tiny',
  };
  return { path, table, written, request };
}

/** Calls the NameNode directly, for what our own client never does. */
export async function askNameNode(
  { sandbox }: Tables,
  method: string,
  path: string,
  query: string,
  user = sandbox.user,
): Promise<Response> {
  const url = `http://127.0.0.1:${sandbox.ports.namenodeHttp}/webhdfs/v1${path}`;
  const reply = await fetch(`${url}?${query}&user.name=${user}`, { method, redirect: 'manual' });
  expect(reply.status, await reply.text()).toBeLessThan(400);
  return reply;
}

/** Writes to a new file with blocks of 1 MiB, or appends, and holds it open. Returns what closes it. */
export async function holdOpen(
  tables: Tables,
  op: 'CREATE' | 'APPEND',
  path: string,
  text: string,
): Promise<() => Promise<unknown>> {
  const method = op === 'CREATE' ? 'PUT' : 'POST';
  const { headers } = await askNameNode(tables, method, path, `op=${op}&blocksize=${2 ** 20}`);
  const upload = httpRequest(headers.get('location')!, { method, agent: false });
  onTestFinished(() => void upload.on('error', () => undefined).destroy());
  upload.flushHeaders();
  upload.write(text);
  const { user, ports } = tables.sandbox;
  const blocks = `http://127.0.0.1:${ports.namenodeHttp}/webhdfs/v1${path}?op=GET_BLOCK_LOCATIONS&user.name=${user}`;
  await expect
    .poll(async () => (await (await fetch(blocks)).json()).LocatedBlocks, { timeout: 60_000 })
    .toMatchObject({
      isUnderConstruction: true,
      ...(op === 'CREATE' && { fileLength: text.length - (text.length % 2 ** 20) }),
    });
  return () => once(upload.end(), 'response');
}
