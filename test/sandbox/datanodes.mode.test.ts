import { describe, expect, test } from 'vitest';
import { prepareSample } from '../support/imports';
import { useLoads } from '../support/loads';
import { useOwnServers } from '../support/sandbox';
import { useTables } from '../support/tables';

describe('a cluster with three DataNodes', { tags: 'long' }, () => {
  // The NameNode counts a killed node as alive for longer than the test may take.
  const site = { 'dfs.namenode.heartbeat.recheck-interval': '36000000' };
  useOwnServers('datanodes', { datanodes: 3, site });
  const tables = useTables();
  const loads = useLoads();

  test('a load that cuts and an import are exact when one dies', async () => {
    const splits = [100, 200, 300, 400, 500, 600, 700];
    const target = await tables.create(splits, ['a', 'b']);
    const files = { 'a/across': { rows: [0, 800] }, 'b/across': { rows: [0, 800] } };
    const written = await tables.write(target.source, files);
    const sample = await prepareSample(
      tables,
      1000,
      'in.tsv',
      await tables.create(splits, ['a', 'b']),
    );
    loads.before('splitFiles', () => tables.sandbox.kill('datanode2'));

    await loads.client.load(target);
    await loads.client.import(sample.request);

    expect(await tables.sandbox.pid('datanode2')).toBeUndefined();
    await tables.expectHolds(target.table, written);
    await tables.expectHolds(sample.table, sample.written);
  });
});
