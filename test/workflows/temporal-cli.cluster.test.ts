// Loads that Temporal's own command starts, under IDs of the caller's choosing.
import { describe, expect, test } from 'vitest';
import { temporalBinary } from '../../cli/embedded/binary';
import { runCommand, start } from '../support/command';
import { failureOf, useLoads } from '../support/loads';
import { temporalAddress } from '../support/sandbox';
import { useTables } from '../support/tables';

const tables = useTables();
const loads = useLoads();

const options = () => ({ env: { TEMPORAL_ADDRESS: temporalAddress() } });
const ours = (...args: string[]) => runCommand(args, options());

async function workflow(verb: string, id: string, ...args: string[]) {
  const all = ['workflow', verb, '--workflow-id', id, '--output', 'json', ...args];
  const { stdout, stderr } = await start(await temporalBinary(), all, options()).ended;
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

function begin(verb: 'start' | 'execute', id: string, ...inputs: unknown[]) {
  const args = inputs.flatMap((input) => ['--input', JSON.stringify(input)]);
  return workflow(verb, id, '--type', 'hbaseBulkLoad', '--task-queue', loads.taskQueue, ...args);
}

async function untilStuck(id: string) {
  const status = async () => (await workflow('query', id, '--name', 'status')).queryResult[0];
  await expect
    .poll(status, { timeout: 60_000, interval: 500 })
    .toMatchObject({ state: 'stuck', obstacles: [{ code: 'QuotaExceeded' }] });
}

async function signalRetry(id: string) {
  const args = ['workflow', 'signal', '--workflow-id', id, '--name', 'retry'];
  expect((await start(await temporalBinary(), args, options()).ended).code).toBe(0);
}

test('start, watch, retry and repeat', async () => {
  const { target, written, mend } = await tables.prepareStuck();
  const id = `it's ${target.table}; $HOME`;

  const first = await begin('start', id, target);
  await untilStuck(id);
  const second = await begin('start', id, target);
  const status = await ours('status', id);
  await mend();
  await signalRetry(id);
  const { result } = await workflow('result', id);
  const repeat = await begin('execute', `${target.table}-again`, target);

  expect(second.runId).toBe(first.runId);
  expect(status.code).toBe(3);
  expect(status.stdout).toContain(`hbase-bulkload retry 'it'\\''s ${target.table}; $HOME'`);
  expect(result).toMatchObject({ outcome: 'loaded', totals: { cells: written.cells } });
  expect(repeat.result).toMatchObject({ outcome: 'already-loaded', receipts: result.receipts });
  expect(await loads.client.verify(repeat.workflowId)).toMatchObject({ samples: 8 });
  await tables.expectHolds(target.table, written);
});

test('two at once under different IDs move each file once', async () => {
  const target = await tables.create([100]);
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 200] } });

  const [one, other] = await Promise.all(
    [1, 2].map((n) => begin('execute', `${target.table}-${n}`, target)),
  );

  expect(one.result.receipts).toHaveLength(1);
  expect(other.result.receipts).toEqual(one.result.receipts);
  await tables.expectHolds(target.table, written);
});

test('our command lists and restarts one that failed its checks', async () => {
  const target = tables.name();
  const id = `nightly-${target.table}`;
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 200] } });
  await begin('execute', id, target);

  expect(await loads.client.status(id)).toMatchObject({
    ...target,
    error: { code: 'ChecksFailed' },
  });
  expect((await failureOf(loads.client.verify(id))).message).toMatch(/not got past its checks/);
  await tables.create([100], ['a'], target);
  expect((await ours('retry', id)).code).toBe(0);
  await tables.expectHolds(target.table, written);
});

describe('under another ID', { tags: 'long' }, () => {
  test('our command finishes a stuck load, whose own retry then adds nothing', async () => {
    const { target, written, mend } = await tables.prepareStuck();
    await begin('start', target.table, target);
    await untilStuck(target.table);
    await mend();

    const loaded = await ours('load', target.source, target.table, '--task-queue', loads.taskQueue);
    const retried = await ours('retry', target.table);

    expect([loaded.code, retried.code]).toEqual([0, 0]);
    await tables.expectHolds(target.table, written);
  });

  test('a load is cancelled and discarded', async () => {
    const { target } = await tables.prepareStuck();
    await begin('start', target.table, target);
    await untilStuck(target.table);

    const { stdout } = await ours('cancel', target.table, '--discard');

    expect(stdout).toMatch(/^Discarded what was not loaded of 8 files/);
  });

  test('a paused load is cancelled before it has a journal', async () => {
    const target = tables.name();
    await loads.temporal.workflow.signalWithStart('hbaseBulkLoad', {
      workflowId: target.table,
      taskQueue: loads.taskQueue,
      args: [target],
      signal: 'pause',
    });
    await expect.poll(() => loads.client.status(target.table)).toMatchObject({ state: 'paused' });

    expect(await loads.client.cancel(target.table)).toEqual({});
    expect(await loads.client.status(target.table)).toMatchObject({ state: 'cancelled' });
  });
});

test.each([[[]], [[{ inputs: 5 }]], [['/data', null]], [[{}, { state: { queue: {} } }]]])(
  'the arguments %j fail the load, and do not upset status',
  async (inputs) => {
    const id = tables.name().table;

    await begin('execute', id, ...inputs);

    expect(await loads.client.status(id)).toMatchObject({ error: { code: 'InvalidInput' } });
  },
);
