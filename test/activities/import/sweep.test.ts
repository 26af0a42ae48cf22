import { beforeAll, expect, test, vi } from 'vitest';
import { COLUMNAR_IMPORT, IMPORT, IMPORT_TO_DIRECTORY } from '../../model/scenarios';
import { callsOf, sweep, sweepOptions } from '../../model/sweep';
import { MODES } from '../../model/trial';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));

// Long loops yield by this clock, which would change the order of the calls from run to run.
beforeAll(() => void (performance.now = () => 0));

test('the swept import sorts a range twice, and writes from runs', async () => {
  const calls = await callsOf(IMPORT);
  const times = (name: string) => calls.filter((call) => call === name).length;
  expect(times('sortRows')).toBe(3);
  expect(times('writeHFiles')).toBeGreaterThan(1);
});

test('the swept Parquet file is divided by row group', async () => {
  const calls = await callsOf(COLUMNAR_IMPORT);
  expect(calls.filter((call) => call === 'sortRows')).toHaveLength(2);
});

for (const mode of MODES) {
  const options = sweepOptions(mode, ['frozen']);

  test(`every row is imported once with a fault "${mode}" at each call in turn`, options, () =>
    sweep(IMPORT, mode, { until: 'groupOrSplit' }),
  );

  test(
    `every Parquet row is imported once with a fault "${mode}" at each call in turn`,
    options,
    () => sweep(COLUMNAR_IMPORT, mode, { until: 'groupOrSplit' }),
  );

  test(
    `an output directory is whole with a fault "${mode}" at each call that makes it`,
    options,
    () => sweep(IMPORT_TO_DIRECTORY, mode, { from: 'finishImport' }),
  );
}
