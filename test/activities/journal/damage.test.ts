// A load that meets a record which it cannot read stops, and touches nothing.
import { ApplicationFailure } from '@temporalio/common';
import { expect, test, vi } from 'vitest';
import { hbaseBulkLoad } from '../../../workflows';
import { Model } from '../../model/cluster';
import { rowsFile } from '../../model/files';
import { useWorker } from '../../model/temporal';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));

const WORK_DIR = '/user/loader/.hbase-bulkload';
const load = () =>
  hbaseBulkLoad({ table: 't', source: '/in', failWhenStuck: true, stuckAfterMinutes: 1e-9 });

/** A load whose workers all ended just before the first activity of this name. */
async function stoppedAt(activity: string) {
  const model = new Model();
  model.hbase.createTable('t', [{ name: 'a', settings: {} }], []);
  model.hdfs.writeFile('/in/a/x', await rowsFile('a', 'x', 0, 10), 0o644);
  const activities = model.activities();
  let hasEnded = false;
  useWorker({
    activities,
    async wire(name, run) {
      hasEnded ||= name === activity;
      if (hasEnded) throw ApplicationFailure.nonRetryable('ended', 'Unexpected');
      return run();
    },
  });
  await expect(load()).rejects.toThrow();
  useWorker({ activities, wire: (_name, run) => run() });
  return model;
}

function contentsOf(hdfs, dir = '') {
  return hdfs.list(dir).map((status) => {
    const path = `${dir}/${status.name}`;
    return [
      status,
      status.type === 'file' ? hdfs.readFile(path).toString('hex') : contentsOf(hdfs, path),
    ];
  });
}

const newer = (text) => text.replace(/"version":\d+/, '"version":999');
const wrongSize = (text) => text.replace(/"sizeBytes":\d+(?=.*\n$)/, '"sizeBytes":"large"');

test.each([
  ['inputs.json', 'groupOrSplit', wrongSize, 'CorruptJournal', /field inputs\[0\]\.sizeBytes/],
  ['claim.json', 'groupOrSplit', () => 'x', 'CorruptJournal', /not JSON/],
  [
    'round-1.jsonl',
    'tryAtomicRegionLoad',
    (text) => text.slice(0, -9),
    'CorruptJournal',
    /line 2: .*cut short/,
  ],
  [
    'round-1.jsonl',
    'tryAtomicRegionLoad',
    wrongSize,
    'CorruptJournal',
    /line 2: .*files\[0\]\.sizeBytes/,
  ],
  ['round-1.task-0.outcome.json', 'writeReceipt', wrongSize, 'CorruptJournal', /committed\[0\]/],
  // NewerJournal is transient, so the load first tries again in case another worker knows the format.
  ['inputs.json', 'groupOrSplit', newer, 'NoProgress', /format 999.*Upgrade every worker/],
  ['round-1.jsonl', 'tryAtomicRegionLoad', newer, 'NoProgress', /format 999/],
])(
  'an unreadable %s before %s stops the load until it is restored (%#)',
  async (name, activity, damage, code, words) => {
    const { hdfs, hbase } = await stoppedAt(activity);
    const path = `${WORK_DIR}/${hdfs.list(WORK_DIR)[0].name}/000001/${name}`;
    const whole = hdfs.readFile(path);
    hdfs.complete(path, Buffer.from(damage(whole.toString())));
    const before = contentsOf(hdfs);

    const { type, message } = await load().catch((error) => error);

    expect(type).toBe(code);
    expect(message).toContain(path);
    expect(message).toMatch(words);
    expect(contentsOf(hdfs)).toEqual(before);

    hdfs.complete(path, whole);
    await load();
    expect(await hbase.servedCells()).toHaveLength(10);
    expect(hbase.committed).toHaveLength(1);
  },
);
