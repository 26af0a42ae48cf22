// Today's code takes up what each release left on HDFS, and ends it as that release did.
import { describe, expect, test } from 'vitest';
import { ROOT } from '../support/command';
import { useLoads } from '../support/loads';
import { settingsOf } from '../support/sandbox';
import { useTables } from '../support/tables';
import { JOB_SETTINGS } from './jobs';
import { Pins } from './pins';
import { answerOf, FAMILIES, JobStore, SPLIT_KEYS, type StoredJob } from './stored-job';
import { messagesOf, startOf } from './surface';

const tables = useTables();
const loads = useLoads(undefined, (cluster) => ({
  clusters: { default: settingsOf(cluster, cluster.user, JOB_SETTINGS) },
}));

async function putBack(job: StoredJob) {
  const { table } = tables.name();
  await tables.java.createTable({ table, families: FAMILIES, splitKeys: SPLIT_KEYS });
  const input = JSON.parse(JSON.stringify(job.input).replaceAll(job.place.table, table));
  // The ID comes from the paths as they are written, by the formula that load-ids.json pins.
  const { connection } = loads.temporal;
  const { clusterId } = (await startOf(ROOT, connection, input, loads.settings)).input;
  const { id } = await startOf(ROOT, connection, { ...input, clusterId });
  const store = new JobStore(tables.sandbox, tables.java);
  const load = (source: string) => loads.client.load({ source, table });
  const rebase = await store.putBack(job, await store.placeOf(table, id), load);
  return { id, input, load, ending: JSON.parse(rebase(JSON.stringify(job.ending))) };
}

describe.each(Pins.all())('release $release', (pins) => {
  test.concurrent.each(pins.list('jobs'))('%s ends as it did, and stays known', async (name) => {
    const { id, input, load, ending } = await putBack(pins.json('jobs', name));

    expect(await answerOf(loads.client.load(input))).toMatchObject(ending.answer);

    if (input.output) await load(input.output);
    else if (ending.answer.outcome) {
      expect((await loads.client.verify(id)).samples).toBeGreaterThan(0);
      const files = await tables.filesIn(`${input.workDir}/${id}`);
      expect(files.filter((file) => file.includes('/files/'))).toEqual([]);
    }
    const { table, workDir } = input;
    const { runs } = await loads.client.history({ table, workDir });
    expect(runs.map((run) => run.id)).toContain(id);
    if (ending.answer.outcome && !input.output) {
      expect((await loads.client.prune({ table, workDir, olderThan: '0s' })).journals).toBe(
        runs.length,
      );
      expect((await loads.client.history({ table, workDir })).runs).toEqual(runs);
      expect((await loads.client.load(input)).outcome).toBe('already-loaded');
    }
    await tables.expectHolds(input.table, ending.cells);
  });

  test('loads keep their IDs', async () => {
    for (const { request, type, id } of pins.json('load-ids.json')) {
      const started = await startOf(ROOT, loads.temporal.connection, request);
      expect(started, JSON.stringify(request)).toMatchObject({ type, id });
    }
  });

  test('the workflows handle its messages', async () => {
    const { source, table } = tables.name();
    const handled = [];
    for (const request of [{ source }, { inputs: [source], columns: 'HBASE_ROW_KEY,a:x' }]) {
      const handle = await loads.client.start({ ...request, table });
      await answerOf(handle.result());
      handled.push(...(await messagesOf(loads.temporal, handle.id)));
    }

    expect(handled).toEqual(expect.arrayContaining(pins.json('surface.json').messages));
  });
});
