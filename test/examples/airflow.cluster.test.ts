import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Airflow } from '../support/airflow';
import { runCommand, type Running, startCommand } from '../support/command';
import { listenersOf } from '../support/processes';
import { useTables } from '../support/tables';
import { TemporalServer } from '../support/temporal-server';

const tables = useTables();

describe('the example DAG under Airflow', { tags: 'long', timeout: 600_000 }, () => {
  let temporal: TemporalServer, airflow: Airflow, worker: Running;
  const options = () => ({ env: { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporal.address } });

  beforeAll(async () => {
    temporal = await TemporalServer.start();
    worker = startCommand(['worker'], options());
    airflow = await Airflow.start(temporal.address);
  }, 900_000);
  afterAll(async () => {
    worker?.child.kill('SIGKILL');
    await Promise.all([airflow?.stop(), temporal?.stop()]);
  });

  test('Airflow listens on loopback alone', () => {
    const listeners = airflow.services.flatMap(({ child }) => listenersOf(child.pid!));

    expect(listeners).toEqual([expect.stringMatching(/^127\.0\.0\.1:/)]);
  });

  test('a killed task is retried, and attaches to the same load', async () => {
    const { target, written } = await tables.prepareAligned();
    const { table } = target;
    // Holds the load open from one try to the next.
    worker.child.kill('SIGSTOP');
    await airflow.trigger(table, target);
    const [, id, runId] = await airflow.untilLogged(table, 1, /Started (\S+), run ([\w-]+)/);

    process.kill((await airflow.task(table)).pid, 'SIGKILL');

    await airflow.untilLogged(table, 2, new RegExp(`Attached to ${id}, run ${runId}`));
    worker.child.kill('SIGCONT');
    expect(await airflow.untilEnded(table)).toMatchObject({ state: 'success', try_number: 2 });
    await tables.expectHolds(table, written);
  });

  test('a stuck load fails the task, which succeeds when mended and cleared', async () => {
    const { target, written, mend } = await tables.prepareStuck();
    const { table } = target;

    await airflow.trigger(table, target);

    expect(await airflow.untilEnded(table)).toMatchObject({ state: 'failed', try_number: 2 });
    await airflow.untilLogged(table, 2, /Attached to[^]*Stuck: .*quota/);
    expect((await runCommand(['status', `hbase_load/${table}/load`], options())).code).toBe(3);
    await mend();
    await airflow.clear(table);
    expect(await airflow.untilEnded(table)).toMatchObject({ state: 'success', try_number: 3 });
    await tables.expectHolds(table, written);
  });
});
