// The workflows as other languages see them: JSON in, JSON out.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { temporalBinary } from '../../cli/embedded/binary';
import { start } from '../support/command';
import { prepareFiles, stored } from '../support/imports';
import { TIMESTAMP } from '../support/java-tool';
import { failureOf, useLoads } from '../support/loads';
import { temporalAddress } from '../support/sandbox';
import { faultsBy } from '../support/schemas';
import { useTables } from '../support/tables';

const tables = useTables();
const loads = useLoads();

async function startByTemporal(type: string, ...inputs: unknown[]) {
  const id = randomUUID();
  const { code, stderr } = await start(await temporalBinary(), [
    ...['workflow', 'start', '--address', temporalAddress(), '--task-queue', loads.taskQueue],
    ...['--type', type, '--workflow-id', id],
    ...inputs.flatMap((input) => ['--input', JSON.stringify(input)]),
  ]).ended;
  expect(code, stderr).toBe(0);
  return loads.temporal.workflow.getHandle(id);
}

test.each([
  ['hbaseBulkLoad', [], 'there is none'],
  ['hbaseImport', [null], 'null is not a JSON object'],
  ['hbaseBulkLoad', ['/out', 't'], '"/out" is not a JSON object'],
  ['hbaseBulkLoad', [{ source: '/out', table: 't', dry_run: true }], 'but dryRun is'],
  ['hbaseImport', [{ inputs: '/in', table: null }], /inputs: .*expected array.*table is missing/],
])('%s started with %j fails at once', async (type, inputs, message) => {
  const handle = await startByTemporal(type, ...inputs);

  const { cause } = await failureOf(handle.result());

  expect(cause).toMatchObject({ type: 'InvalidInput', message: expect.stringMatching(message) });
  expect((await loads.activitiesOf(handle.workflowId)).length).toBeLessThan(2);
});

test('the client refuses a wrong field before it starts anything', async () => {
  const refused = await failureOf(loads.client.start({ table: 't', sources: '/out' } as never));

  expect(refused.message).toContain('source is missing; "sources" is not a field, but source is');
});

test("a load's answers fit the schemas, and null stands for a default", async () => {
  const target = await tables.create([100]);
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 200] } });
  await tables.java.writeFile(`${target.source}/_SUCCESS`, '');
  const nulls = { cluster: null, key: null, workDir: null, concurrency: null, compact: null };
  const request = { ...target, keepSource: true, verify: true };

  const plan = await loads.client.plan(request);
  const handle = await startByTemporal('hbaseBulkLoad', { ...request, ...nulls });
  const results = [plan, await handle.result(), await loads.client.load(request)];

  expect(results.map((result) => result.outcome)).toEqual(['planned', 'loaded', 'already-loaded']);
  expect(results.flatMap((result) => faultsBy('result.json', result))).toEqual([]);
  expect(faultsBy('progress.json', await handle.query('status'))).toEqual([]);
  await tables.expectHolds(target.table, written);
});

test("an import's answers fit the schemas, also when it is stuck", { tags: 'long' }, async () => {
  const { dir, table, request } = await prepareFiles(tables, {
    'in.csv': `name,id,HBASE_TS_KEY,city\nBo,1,${TIMESTAMP}\nAl,2\nJo,3,${TIMESTAMP},Rome\n`,
  });
  const input = {
    ...request,
    header: true,
    rowKey: 'id',
    family: 'd',
    minFields: 1,
    maxBadRows: 1,
  };

  const writing = await startByTemporal('hbaseImport', {
    ...input,
    columns: null,
    output: `${dir}-out`,
  });
  const written = await writing.result();
  const { handle, release } = await loads.startUntil('finishImport', input);
  const status = () => loads.temporal.workflow.getHandle(handle.id).query('status');
  const running = await status();
  await tables.java.disableTable(table);
  release();
  expect(await failureOf(handle.result())).toMatchObject({ code: 'Stuck' });
  const stuck = await status();
  await tables.java.enableTable(table);
  const loaded = await (await loads.client.retry(handle.id)).result();

  expect(stuck).toMatchObject({ obstacles: [{ code: 'TableDisabled' }], unloaded: { files: 1 } });
  expect([running, stuck].flatMap((progress) => faultsBy('progress.json', progress))).toEqual([]);
  expect([written, loaded].flatMap((result) => faultsBy('result.json', result))).toEqual([]);
  expect([written.outcome, loaded.imported!.rowsRejected]).toEqual(['written', 1]);
  expect(await tables.java.storedCells(table)).toEqual([
    stored('1', 'd:name', 'Bo'),
    stored('3', 'd:city', 'Rome'),
    stored('3', 'd:name', 'Jo'),
  ]);
});
