import { Model } from './cluster';
import { contractTests } from './contract';
import { rowKey } from '../support/java-tool';

contractTests(() => {
  const { cluster, hbase } = new Model();
  const families = ['a', 'b'].map((name) => ({ name, settings: {} }));
  return {
    cluster,
    createTable: async (table, row) => hbase.createTable(table, families, [rowKey(row)]),
    split: async (_table, row) => hbase.split(row),
  };
});
