import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { HBaseClient, isOpen, type OpenRegion, regionIndexOf } from '../../../lib/hbase';
import type { Sandbox } from '../../support/sandbox-controls';
import { loadSettings } from '../../../lib/settings';
import { JavaTool } from '../../support/java-tool';
import { sandbox } from '../../support/sandbox';

const { signal } = new AbortController();
const NAME = `t${randomBytes(4).toString('hex')}`;
const WIDE = `${NAME}_wide`;
const NAMESPACED = `client_test:${NAME}`;
// In hbase:meta, these sort right beside the rows of the table whose name they start with.
const NEIGHBOURS = [`${NAME}-`, `${NAME}.x`];
const REGISTRIES = ['ZKConnectionRegistry', 'RpcConnectionRegistry', 'MasterRegistry'];
/** A comma and a full stop also separate the parts of a region's name. */
const BINARY_KEYS = ['00', '0000', '2c', '2c2c2e', '7f', '80', 'c328', 'ff', 'ffff'];
/** More than a page of hbase:meta. */
const WIDE_KEYS = Array.from({ length: 109 }, (_, i) => (0x100 + i * 2).toString(16).slice(1));

let cluster: Sandbox;
let java: JavaTool;
let hbase: HBaseClient;
const clients: HBaseClient[] = [];
const tables = new Set<string>();

function connect(overrides: Record<string, string> = {}): HBaseClient {
  clients.push(
    new HBaseClient(loadSettings({ confDirs: [cluster.confDir], user: cluster.user, overrides })),
  );
  return clients.at(-1)!;
}

function through(registry: string): HBaseClient {
  const { master, regionserver1, regionserver2 } = cluster.ports;
  return connect({
    'hbase.client.registry.impl': `org.apache.hadoop.hbase.client.${registry}`,
    'hbase.masters': `127.0.0.1:${master}`,
    'hbase.client.bootstrap.servers': `127.0.0.1:${regionserver1},127.0.0.1:${regionserver2}`,
  });
}

function create(table: string, splitKeys: string[] = []): Promise<void> {
  tables.add(table);
  return java.createTable({ table, families: [{ name: 'f' }], splitKeys });
}

/** Regions may move at any time, so two readings can rightly differ for a moment. */
function eventually<T>(check: () => Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 60_000, interval: 500 });
}

function expectJavasRegions(
  client: HBaseClient,
  table: string,
  splitKeys: string[],
): Promise<void> {
  return eventually(async () => {
    const regions = await client.regions(table, signal);
    expect(regions).toMatchObject(await java.regions(table));
    expect(regions.map(({ startKey }) => startKey)).toEqual(['', ...splitKeys]);
  });
}

beforeAll(async () => {
  cluster = await sandbox();
  java = new JavaTool(cluster);
  hbase = connect();
  await Promise.all([
    create(WIDE, WIDE_KEYS),
    create(NAME, BINARY_KEYS),
    create(NAMESPACED, ['6d']),
    ...NEIGHBOURS.map((table) => create(table)),
  ]);
});

afterAll(async () => {
  for (const client of clients) client.close();
  await Promise.all([...tables].map((table) => java.deleteTable(table))).finally(() =>
    java.close(),
  );
});

describe.each(REGISTRIES)('through %s', (registry) => {
  test('the cluster ID is the one in the root directory', async () => {
    const id = await eventually(() => through(registry).clusterId(signal));
    expect(id).toMatch(/^[\da-f-]{36}$/);
    expect((await java.readFile('/hbase/hbase.id', { user: 'hbase' })).toString()).toContain(id);
  });

  test("more regions than a page holds equal Java's", () =>
    expectJavasRegions(through(registry), WIDE, WIDE_KEYS));

  test('the Master is found', async () => {
    expect(await eventually(() => through(registry).tableState(NAME, signal))).toBe('enabled');
  });
});

describe('regions', () => {
  test('keep binary keys, and leave out tables with a longer name or another namespace', async () => {
    await expectJavasRegions(hbase, NAME, BINARY_KEYS);
    await expectJavasRegions(hbase, NAMESPACED, ['6d']);
    for (const table of NEIGHBOURS) await expectJavasRegions(hbase, table, []);
  });

  test('are served under the names and at the servers that we give', () =>
    eventually(async () => {
      const regions = (await hbase.regions(NAME, signal)).filter(isOpen);
      expect(regions).toHaveLength(BINARY_KEYS.length + 1);
      for (const row of BINARY_KEYS) {
        const region = regions[regionIndexOf(regions, row)]!;
        expect(await hbase.getRow(region, Buffer.from(row, 'hex'), signal)).toEqual(new Map());
      }
      for (const timestamp of ['0', String(2n ** 63n - 1n)]) {
        const cell = { row: '00', family: 'f', qualifier: '71', timestamp };
        expect(await hbase.hasCell(regions[1]!, cell, signal)).toBe(false);
      }
      const elsewhere = hbase.getRow(regions[0]!, Buffer.of(0xff), signal);
      await expect(elsewhere).rejects.toMatchObject({ code: 'RegionMoved' });
    }));
});

describe.concurrent('tables', () => {
  test('a split one has only the daughters', async () => {
    const table = `${NAME}_split`;
    await create(table);
    await java.splitRegion(table, '80');
    await expectJavasRegions(hbase, table, ['80']);
  });

  test('a disabled one says so, and its regions have no server', async () => {
    const table = `${NAME}_off`;
    await create(table);
    const [region] = await eventually(() => hbase.regions(table, signal));
    await java.disableTable(table);
    expect(await hbase.tableState(table, signal)).toBe('disabled');
    expect((await eventually(() => hbase.regions(table, signal))).map(isOpen)).toEqual([false]);
    await expect(hbase.prepareBulkLoad(table, region as OpenRegion, signal)).rejects.toMatchObject({
      retryable: true,
    });
  });

  test.each([NAME.slice(0, -1), `no_such_namespace:${NAME}`])(
    'a missing one is reported (%#)',
    async (table) => {
      await eventually(async () => {
        expect(await hbase.tableState(table, signal)).toBeUndefined();
        await expect(hbase.regions(table, signal)).rejects.toMatchObject({ code: 'TableNotFound' });
      });
    },
  );

  test('one that we create is ready at once, and creating it again changes nothing', async () => {
    const table = `${NAMESPACED}_new`;
    const settings = { COMPRESSION: 'GZ', DATA_BLOCK_ENCODING: 'FAST_DIFF' };
    const families = [
      { name: '_a', settings },
      { name: 'é', settings: {} },
    ];
    const creating = (): Promise<void> =>
      hbase.createTable(table, families, ['00', 'ff2c'], signal);
    const both = [creating(), creating()];
    await Promise.race(both);
    tables.add(table);
    expect(await hbase.tableState(table, signal)).toBe('enabled');
    await Promise.all(both);
    await hbase.createTable(table, [{ name: 'other', settings: {} }], [], signal);
    expect(await java.describeTable(table)).toMatchObject({
      splitKeys: ['00', 'ff2c'],
      families: [
        { name: '_a', compression: 'GZ', encoding: 'FAST_DIFF' },
        { name: 'é', compression: 'NONE' },
      ],
    });
    expect(await hbase.families(table, signal)).toMatchObject(families);
  });

  test('none is created in a missing namespace', async () => {
    const creating = hbase.createTable(
      `no_such_namespace:${NAME}`,
      [{ name: 'f', settings: {} }],
      [],
      signal,
    );
    await expect(creating).rejects.toMatchObject({
      code: 'NotFound',
      remedy: expect.stringContaining('create_namespace'),
    });
  });
});

test('a wrong parent znode is named', async () => {
  await expect(
    connect({ 'zookeeper.znode.parent': '/none' }).clusterId(signal),
  ).rejects.toMatchObject({
    code: 'InvalidSettings',
    reason: expect.stringContaining('/none'),
  });
});
