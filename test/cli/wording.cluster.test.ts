// What the command says about files and cells is so, at the time at which it says it.
import { expect, test } from 'vitest';
import { runCommand, startCommand } from '../support/command';
import { gate } from '../support/faults';
import { prepareFiles } from '../support/imports';
import { useLoads } from '../support/loads';
import { temporalAddress } from '../support/sandbox';
import { useTables } from '../support/tables';

const tables = useTables();
const loads = useLoads();

const on = () => ({ env: { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporalAddress() } });
const queue = () => ['--task-queue', loads.taskQueue];

test('after cancel --discard, nobody says that files are kept', async () => {
  const { target } = await tables.prepareAligned();
  const [reached, release] = [gate(), gate()];
  loads.before('groupOrSplit', () => (reached.open(), release.opened));
  const waiting = startCommand(['load', target.source, target.table, ...queue()], on());
  const [[, id]] = await Promise.all([waiting.printed(/Load: +(\S+)/), reached.opened]);

  await loads.client.cancel(id, { discard: true }).finally(release.open);

  const { code, stderr } = await waiting.ended;
  expect(code).toBe(1);
  expect(stderr).toContain('cancelled with --discard');
  expect(stderr).not.toMatch(/kept in|Nothing is lost/);
  expect((await loads.client.status(id)).unloaded).toBeUndefined();
});

test('a cancellation during the claim says where the files are', async () => {
  const { target, written } = await tables.prepareAligned();
  const load = ['load', target.source, target.table, '--keep-source', ...queue()];
  const waiting = startCommand([...load, '--max-megabytes-per-second', '0.001'], on());
  const [, id] = await waiting.printed(/Load: +(\S+)/);
  await waiting.printed(/Copying file/);

  const { stdout } = await runCommand(['cancel', id], on());

  expect(stdout).toMatch(/8 files, kept in \/user\/loader\/[^]*some may still be in the source/);
  expect((await waiting.ended).stderr).toMatch(/took out of the source are in the work directory/);
  await loads.client.load({ ...target, keepSource: true });
  await tables.expectHolds(target.table, written);
});

test('a repeat does not present an earlier verification as its own', async () => {
  const { dir, table } = await prepareFiles(tables, { 'in.tsv': 'a\t1\nb\t2\n' });
  const args = ['import', dir, table, '--columns', 'HBASE_ROW_KEY,d:x', '--verify', ...queue()];
  const first = await runCommand(args, on());
  const [, when] = /^Verified at (\S+): the table had all 2 distinct cells/m.exec(first.stdout);
  await tables.java.deleteRow(table, Buffer.from('a').toString('hex'));

  const { stdout } = await runCommand(args, on());

  expect(stdout).not.toContain('Verified');
  expect(stdout).toContain(`not verified now. At ${when} the table had all 2 distinct cells`);
  expect(stdout).toContain(`hbase-bulkload verify import-${table}-`);
});
