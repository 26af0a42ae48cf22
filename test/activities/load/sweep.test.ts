import { beforeAll, describe, expect, test, vi } from 'vitest';
import { KEPT_LOAD, LOAD } from '../../model/scenarios';
import { callsOf, sweep, sweepOptions } from '../../model/sweep';
import { MODES, type Trial } from '../../model/trial';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));

// Long loops yield by this clock, which would change the order of the calls from run to run.
beforeAll(() => void (performance.now = () => 0));

test('the swept load splits, merges, spans families and meets a region split', async () => {
  const calls = await callsOf(LOAD);
  const times = (name: string) => calls.filter((call) => call === name).length;
  expect([times('splitFiles'), times('mergeFiles'), times('bulkLoad')]).toEqual([2, 1, 4]);
  expect(calls.length).toBeGreaterThan(200);
});

describe('every cell is loaded once', () => {
  for (const mode of MODES) {
    const options = sweepOptions(mode, ['after', 'late', 'frozen']);
    test(`with a fault "${mode}" at each call in turn`, options, () => sweep(LOAD, mode));
  }

  test.each(MODES)('with a fault "%s" at each call that copies', (mode) =>
    // With a kept source, only the first activity differs.
    sweep(KEPT_LOAD, mode, { until: 'groupOrSplit' }),
  );

  test.each(['opened', 'unopened'] as const)(
    'when a call breaks off with its first file %s',
    (mode) => sweep(LOAD, mode, { only: /^bulkLoad$/ }),
  );
});

test('without the fencing rename the sweep finds cells loaded twice', async () => {
  // The files are queued again as before, but stay within reach of a late call.
  const tamper = ({ model: { hdfs } }: Trial) => {
    const rename = hdfs.rename.bind(hdfs);
    hdfs.rename = (from, to) => {
      const isFence = from.startsWith('/hbase/staging/') && to.startsWith('/user/');
      if (!isFence || !hdfs.find(from)) return rename(from, to);
      hdfs.writeFile(to, hdfs.readFile(from), 0o777);
      return true;
    };
  };
  await expect(sweep(LOAD, 'late', { tamper })).rejects.toThrow(
    /committed cells, late at call \d+, bulkLoad/,
  );
});
