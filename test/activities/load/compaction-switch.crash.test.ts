// The switch is the whole cluster's, so this runs alone.
import { expect, onTestFinished, test } from 'vitest';
import { addDigests } from '../../support/java-tool';
import { useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

test('after compaction_switch false, a full store is loaded with a warning', async () => {
  const target = tables.name();
  const attributes = { 'hbase.hstore.blockingStoreFiles': '3' };
  await tables.java.createTable({
    ...target,
    families: [{ name: 'a' }],
    compaction: true,
    attributes,
  });
  const files = (...prefixes: string[]) =>
    Object.fromEntries(
      prefixes.map((prefix) => [`a/${prefix}`, { rows: [0, 10], qualifierPrefix: prefix }]),
    );
  const first = await tables.write(target.source, files('x', 'y', 'z'));
  onTestFinished(() => tables.java.operate(target.table, { action: 'switchCompaction', on: true }));
  await tables.java.operate(target.table, { action: 'switchCompaction', on: false });
  await loads.client.load(target);
  const second = await tables.write(target.source, files('w'));

  const { notices } = await loads.client.load(target);

  expect(notices).toContainEqual(expect.stringMatching(/3 files or more.* did not compact them/));
  await tables.expectHolds(target.table, addDigests(first, second));
});
