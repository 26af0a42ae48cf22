// Faults that no retry cures, on the model.
import { expect, test, vi } from 'vitest';
import { hbaseBulkLoad } from '../../../workflows';
import { Model } from '../../model/cluster';
import { rowsFile } from '../../model/files';
import { useWorker } from '../../model/temporal';
import { lost } from '../../support/faults';
import { rowKey } from '../../support/java-tool';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));

const load = () =>
  hbaseBulkLoad({ source: '/in', table: 't', failWhenStuck: true, stuckAfterMinutes: 1e-9 });

/** Three regions. The file across them is merged with two others in the second. */
async function prepare() {
  const model = new Model({ 'hbase.mapreduce.bulkload.max.hfiles.perRegion.perFamily': '1' });
  model.hbase.createTable('t', [{ name: 'a', settings: {} }], [10, 20].map(rowKey));
  for (const [name, from, to] of [
    ['across', 0, 30],
    ['x', 10, 20],
    ['y', 10, 20],
  ] as const) {
    model.hdfs.writeFile(`/in/a/${name}`, await rowsFile('a', name, from, to), 0o644);
  }
  useWorker({ activities: model.activities(), wire: (_name, run) => run() });
  return model;
}

test.each([
  ['a cluster that stays down', lost(), /^No progress for .*\ntest: no answer/],
  [
    'an activity that keeps crashing',
    new Error('a bug'),
    /discoverQueue: a bug See the workers' logs/,
  ],
])('%s ends the wait already during the checks', async (_, error, message) => {
  (await prepare()).wire = () => Promise.reject(error);
  await expect(load()).rejects.toMatchObject({
    type: 'NoProgress',
    message: expect.stringMatching(message),
  });
});

test('a file that HDFS cannot serve holds back only the region where it is merged', async () => {
  const model = await prepare();
  const { wire } = model;
  model.wire = (name, perform, [path]) =>
    name === 'read' && /claim-.*\/1$/.test(path) ? Promise.reject(lost()) : perform();

  await expect(load()).rejects.toMatchObject({ type: 'NoProgress' });
  expect(await model.hbase.servedCells()).toHaveLength(20);
  model.wire = wire;
  await load();

  const cells = (await model.hbase.servedCells()).map((cell) => `${cell.row}/${cell.qualifier}`);
  expect([cells.length, new Set(cells).size]).toEqual([50, 50]);
});
