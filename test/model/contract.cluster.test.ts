import { onTestFinished } from 'vitest';
import { Cluster } from '../../activities/common/cluster';
import { loadSettings } from '../../lib/settings';
import { contractTests } from './contract';
import { useTables } from '../support/tables';

const tables = useTables();

contractTests(() => {
  const { confDir, user } = tables.sandbox;
  const cluster = new Cluster(loadSettings({ confDirs: [confDir], user }));
  onTestFinished(() => cluster.close());
  return {
    cluster,
    createTable: (table, row) => tables.create([row], ['a', 'b'], { table, source: '' }),
    split: (table, row) => tables.java.splitRegion(table, row),
  };
});
