import { Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { workflowBundle } from '../support/loads';
import { Pins } from '../upgrade/pins';

test.each(Pins.all())("every history of $release replays on today's workflows", async (pins) => {
  const histories = pins
    .list('histories')
    .flatMap((name) =>
      pins.json('histories', name).map((history, i) => ({ workflowId: `${name} ${i}`, history })),
    );

  const errors = {};
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: await workflowBundle() },
    histories,
  )) {
    errors[workflowId] = error?.message;
  }

  expect(errors).toStrictEqual(
    Object.fromEntries(histories.map(({ workflowId }) => [workflowId, undefined])),
  );
  const starts = histories.map((h) => h.history.events[0].workflowExecutionStartedEventAttributes);
  const exported = pins
    .json('surface.json')
    .exports.flatMap((line) => /^\.\/workflows value (\w+)/.exec(line)?.[1] ?? []);
  expect(new Set(starts.map((start) => start.workflowType.name))).toEqual(new Set(exported));
  expect(starts.some((start) => start.continuedExecutionRunId)).toBe(true);
});
