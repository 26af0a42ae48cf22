import { expect, test } from 'vitest';
import { runChaos } from '../chaos/chaos';
import { check, prepare } from '../chaos/workload';
import { useLoads } from '../support/loads';
import { useTables } from '../support/tables';

const tables = useTables();
const loads = useLoads();

test('a short chaos run, seed 5', async () => {
  const kinds = ['freeze worker', 'restart Temporal', 'split region', 'merge regions', 'move meta'];

  const { hits } = await runChaos(tables.sandbox, {
    seed: 5,
    loads: kinds.length,
    kinds,
    commands: ['load', 'import'],
    log: () => undefined,
  });

  expect({ ...hits.load, ...hits.import }).toEqual(
    Object.fromEntries(kinds.map((kind) => [kind, 1])),
  );
}, 400_000);

test(
  'the check finds a deliberate double load, even after a compaction has hidden it',
  { tags: 'long' },
  async () => {
    const workload = await prepare(tables.java, 0);
    const { source, table, written } = workload;
    await loads.client.load({ source, table, keepSource: true });
    await check(tables.java, workload);

    await loads.client.load({ source, table, key: 'again' });
    await tables.java.majorCompact(table);

    expect(await tables.java.digestStoreFiles(table)).toEqual(written);
    await expect(check(tables.java, workload)).rejects.toThrow('The committed files differ');
  },
);
