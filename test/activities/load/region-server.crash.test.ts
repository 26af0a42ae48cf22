import { onTestFinished, test } from 'vitest';
import { atNextCall } from '../../support/faults';
import { useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

test('a RegionServer killed during a call', async () => {
  const { sandbox } = tables;
  const { target, written } = await tables.prepareAligned();
  atNextCall(async (send, { server }) => {
    const victim = server.endsWith(`:${sandbox.ports.regionserver1}`)
      ? 'regionserver1'
      : 'regionserver2';
    onTestFinished(() => sandbox.restart(victim), 120_000);
    const [answer] = await Promise.all([send(), sandbox.kill(victim)]);
    return answer;
  });

  await loads.client.load(target);

  await tables.expectHolds(target.table, written);
});
