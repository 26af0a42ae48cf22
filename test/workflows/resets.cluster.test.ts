// What operators can do to a workflow behind its back, and loads that meet each other.
import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { Fleet } from '../chaos/fleet';
import { runCommand } from '../support/command';
import { atNextCall, gate } from '../support/faults';
import { addDigests } from '../support/java-tool';
import { useLoads } from '../support/loads';
import { temporalAddress } from '../support/sandbox';
import { useTables } from '../support/tables';

const tables = useTables();
const loads = useLoads();

async function prepare() {
  const target = await tables.create([100, 200], ['a', 'b']);
  const written = await tables.write(target.source, {
    'a/all': { rows: [0, 300] },
    'b/one': { rows: [0, 100] },
  });
  return { target, written };
}

/** Starts a load, and holds its first call back just before the server. */
async function startUntilCall(target) {
  const [reached, release] = [gate(), gate()];
  atNextCall((send) => (reached.open(), release.opened.then(send)));
  const handle = await loads.client.start(target);
  await reached.opened;
  return { handle, release: release.open };
}

async function resetPoints(workflowId: string) {
  const { events } = await loads.temporal.workflow.getHandle(workflowId).fetchHistory();
  const { runId } = await loads.temporal.workflow.getHandle(workflowId).describe();
  return events!
    .filter((event) => event.workflowTaskCompletedEventAttributes)
    .map(
      ({ eventId }) =>
        () =>
          loads.temporal.workflowService.resetWorkflowExecution({
            namespace: 'default',
            workflowExecution: { workflowId, runId },
            workflowTaskFinishEventId: eventId,
            requestId: randomUUID(),
          }),
    );
}

test('an activity reset while its call is on the way', async () => {
  const { target, written } = await prepare();
  const { handle, release } = await startUntilCall({ ...target, concurrency: 1 });

  await loads.temporal.workflowService.resetActivity({
    namespace: 'default',
    execution: { workflowId: handle.id },
    type: 'hbase.tryAtomicRegionLoad',
  });
  const attempts = async () =>
    (await loads.temporal.workflow.getHandle(handle.id).describe()).raw.pendingActivities;
  expect(await attempts()).toHaveLength(1);
  // The attempt learns of the reset from its next heartbeat.
  await new Promise((resolve) => setTimeout(resolve, 2500));
  release();

  await handle.result();
  await tables.expectHolds(target.table, written);
});

test('a workflow reset while a call is on the way, which the waiting client follows', async () => {
  const { target, written } = await prepare();
  const { handle, release } = await startUntilCall(target);
  const result = handle.result();

  await (await resetPoints(handle.id))[2]();

  expect((await result.finally(release)).outcome).toBe('loaded');
  await tables.expectHolds(target.table, written);
});

test('a finished load, reset to each of its steps in turn', async () => {
  const { target, written } = await prepare();
  const handle = await loads.client.start(target);
  await handle.result();
  const points = await resetPoints(handle.id);

  for (const reset of points) {
    const { runId } = await reset();
    const { totals } = await loads.temporal.workflow.getHandle(handle.id, runId).result();
    expect(totals.cells).toBe(written.cells);
  }

  expect(points.length).toBeGreaterThanOrEqual(7);
  await tables.expectHolds(target.table, written);
});

test('two loads into one table at once', async () => {
  const { target, written } = await prepare();
  const source = `${target.source}-other`;
  const other = await tables.write(source, {
    'a/all': { rows: [0, 300], qualifierPrefix: 'x' },
    'b/all': { rows: [0, 300], qualifierPrefix: 'x' },
  });

  await Promise.all([loads.client.load(target), loads.client.load({ ...target, source })]);

  await tables.expectHolds(target.table, addDigests(written, other));
});

test('of two loads racing for one source, one gets all of it and the other none', async () => {
  const { target, written } = await prepare();
  const rival = await tables.create([100, 200], ['a', 'b']);

  const ends = await Promise.allSettled([
    loads.client.load(target),
    loads.client.load({ ...target, table: rival.table }),
  ]);

  const [winner, loser] = ends[0].status === 'fulfilled' ? [target, rival] : [rival, target];
  expect(ends.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  await tables.expectHolds(winner.table, written);
  expect(await tables.java.storeFiles(loser.table)).toEqual([]);
});

test('after a worker is killed, another keeps the pieces that it had finished', async () => {
  const splits = Array.from({ length: 9 }, (_, i) => 500 * (i + 1));
  const { source, table } = await tables.create(splits);
  const written = await tables.write(source, { 'a/all': { rows: [0, 5000] } });
  const env = { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporalAddress() };
  const options = ['--task-queue', table];
  const fleet = new Fleet(env, options);
  onTestFinished(() => fleet.stop());
  await fleet.revive();
  const workDir = `${source}-work`;
  const slowly = ['--max-megabytes-per-second', '1', '--work-dir', workDir];

  const command = runCommand(['load', source, table, ...options, ...slowly], { env });
  (await fleet.nextToLog(/Writing piece 7 of 10/)).child.kill('SIGKILL');
  const finished = (await tables.java.listRecursive(workDir)).filter(({ path }) =>
    /\/0-\d\.[\w-]+$/.test(path),
  );

  expect((await command).code).toBe(0);
  expect(finished.length).toBeGreaterThanOrEqual(4);
  const stored = (await tables.java.storeFiles(table)).map(({ fileId }) => fileId);
  expect(stored).toEqual(expect.arrayContaining(finished.map(({ fileId }) => fileId)));
  await tables.expectHolds(table, written);
});
