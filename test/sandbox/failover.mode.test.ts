// The tests build on each other: what one kills, a later one may find dead or restarted.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BulkLoadClient } from '../../client';
import { Cluster } from '../../activities/common/cluster';
import { loadSettings } from '../../lib/settings';
import { atNextCall } from '../support/faults';
import { prepareSample } from '../support/imports';
import { addDigests } from '../support/java-tool';
import { whoServerActsAs } from '../support/kerberos';
import { useLoads } from '../support/loads';
import { listenersOf } from '../support/processes';
import { settingsOf, useOwnServers } from '../support/sandbox';
import { useTables } from '../support/tables';

describe('a secure cluster with high availability', { tags: 'long' }, () => {
  useOwnServers('ha', {
    secure: true,
    ha: true,
    httpfs: true,
    site: { 'hbase.rpc.protection': 'privacy' },
  });
  const tables = useTables();
  const loads = useLoads(undefined, (sandbox) => ({
    clusters: {
      gateway: settingsOf(sandbox, sandbox.user, {
        'hbase.bulkload.httpfs.url': `https://localhost:${sandbox.ports.httpfs}`,
      }),
    },
    allow: {},
  }));
  const { signal } = new AbortController();

  function connect(overrides = {}): Cluster {
    const cluster = new Cluster(loadSettings(settingsOf(tables.sandbox, undefined, overrides)));
    onTestFinished(() => cluster.close());
    return cluster;
  }

  async function prepare() {
    const target = await tables.create([100, 200], ['a', 'b']);
    const files = { 'a/across': { rows: [0, 300] }, 'b/within': { rows: [0, 100] } };
    return { target, written: await tables.write(target.source, files) };
  }

  async function expectExactlyOnce(table, written) {
    expect(await tables.java.digestCommitted(table)).toEqual(written);
    expect(await tables.java.digestScan(table)).toEqual(written);
  }

  test('listens on loopback only', async () => {
    const { sandbox } = tables;
    const pids = await Promise.all(sandbox.daemons.map((daemon) => sandbox.pid(daemon)));
    expect(
      pids.flatMap((pid) => listenersOf(pid!)).filter((at) => !at.startsWith('127.0.0.1:')),
    ).toEqual([]);
  });

  test('a weaker protection than the servers offer is refused by name', async () => {
    await expect(
      connect({ 'hbase.rpc.protection': 'integrity' }).hbase.ping(signal),
    ).rejects.toMatchObject({
      code: 'InvalidSettings',
      message: expect.stringMatching(
        /offers the protection privacy.*ask for integrity.*hbase.rpc.protection/,
      ),
    });
  });

  test("a Master whose principal is not the RegionServers' serves as bootstrap server", async () => {
    const { ports } = tables.sandbox;
    const { settings } = connect();
    const key = 'hbase.regionserver.kerberos.principal';
    const cluster = connect({
      'hbase.client.registry.impl': 'RpcConnectionRegistry',
      'hbase.client.bootstrap.servers': `localhost:${ports.master}`,
      [key]: settings.get(key)!.replace(/^\w+/, 'hdfs'),
    });
    expect(await cluster.id(signal)).toBe(await connect().id(signal));
  });

  test("a RegionServer finds our token under the nameservice's name", async () => {
    expect(await whoServerActsAs(tables, connect())).toBe('loader');
  });

  test('files named by the nameservice or by either NameNode are moved', async () => {
    const { ports } = tables.sandbox;
    const authorities = [
      'hdfs://sandbox',
      'swebhdfs://sandbox',
      ...['namenode', 'namenode2'].flatMap((name) => [
        `hdfs://localhost:${ports[name]}`,
        `hdfs://127.0.0.1:${ports[name]}`,
        `swebhdfs://localhost:${ports[`${name}Http`]}`,
      ]),
    ];
    const { table, source } = await tables.create();
    // Without settings the client passes the spelling on, so the worker has to resolve it.
    const client = new BulkLoadClient({ client: loads.temporal, taskQueue: loads.taskQueue });
    const digests = [];
    for (const [i, authority] of authorities.entries()) {
      const dir = `${source}/${i}`;
      digests.push(await tables.write(dir, { 'a/part': { rows: [10 * i, 10 * i + 10] } }));
      const [{ fileId }] = await tables.java.listRecursive(`${dir}/a/part`);

      await client.load({ source: authority + dir, table });

      expect(
        (await tables.java.storeFiles(table)).map((file) => file.fileId),
        authority,
      ).toContain(fileId);
    }
    await tables.expectHolds(table, addDigests(...digests));
  });

  test('through HttpFS, a load and an import reach no DataNode', async () => {
    const { transport } = loads.clusters.gateway.fs;
    const transfers = ['transfer', 'stream'].map((pace) => vi.spyOn(transport, pace));
    const { target, written } = await prepare();
    const sample = await prepareSample(
      tables,
      1000,
      'in.tsv',
      await tables.create([500], ['a', 'b']),
    );

    await loads.client.load({ ...target, cluster: 'gateway' });
    await loads.client.import({ ...sample.request, cluster: 'gateway' });

    await tables.expectHolds(target.table, written);
    await tables.expectHolds(sample.table, sample.written);
    const ports = transfers.flatMap((spy) =>
      spy.mock.calls.map(([request]) => request.purpose.address.port),
    );
    expect([...new Set(ports)]).toEqual([tables.sandbox.ports.httpfs]);
  });

  test('a load survives the death of the active NameNode during a call', async () => {
    const { sandbox } = tables;
    const { target, written } = await prepare();
    atNextCall(async (send) => {
      await sandbox.kill('namenode');
      const [loaded] = await Promise.all([send(), sandbox.activate('namenode2')]);
      return loaded;
    });

    await loads.client.load(target);

    expect(await sandbox.pid('namenode')).toBeUndefined();
    await expectExactlyOnce(target.table, written);
  });

  test('a standby is passed over, and alone it makes no file look absent', async () => {
    const { sandbox } = tables;
    await sandbox.restart('namenode');

    expect(await connect().fs.stat('/hbase')).toMatchObject({ owner: 'hbase' });
    const { fs: hdfs } = connect({ 'dfs.ha.namenodes.sandbox': 'namenode' });
    for (const call of [
      hdfs.stat('/absent'),
      hdfs.readFile('/absent'),
      hdfs.rename('/tmp/absent', '/tmp/x'),
    ].map((p) => p.catch((e) => e))) {
      expect(await call).toMatchObject({
        code: 'Unavailable',
        message: expect.stringMatching(/standby/i),
      });
    }
  });

  test('an observer, whose state lags, is passed over too', async () => {
    const file = `/tmp/${tables.name().table}`;
    await tables.sandbox.observe('namenode');
    await tables.java.writeFile(file, 'new');

    // Alone it is taken at its word, which shows what the look for the active one prevents.
    expect(await connect({ 'dfs.ha.namenodes.sandbox': 'namenode' }).fs.stat(file)).toBeUndefined();
    expect(await connect().fs.stat(file)).toMatchObject({ sizeBytes: 3 });
    expect(await connect().fs.remove(file)).toBe(true);
    await tables.sandbox.activate('namenode2');
  });

  test('a load survives a failover between live NameNodes after a call whose answer is lost', async () => {
    const { target, written } = await prepare();
    atNextCall(async (send) => {
      await send();
      await tables.sandbox.activate('namenode');
      return false;
    });

    const { notices } = await loads.client.load(target);

    expect(notices.join()).toContain('took without confirming');
    await expectExactlyOnce(target.table, written);
  });

  test('a load survives the death of the active Master', async () => {
    const { sandbox } = tables;
    const { target, written } = await prepare();
    const { master } = await connect().hbase.ping(signal);
    expect(master).toBe(`localhost:${sandbox.ports.master}`);
    loads.before('splitFiles', () => sandbox.kill('master'));

    await loads.client.load(target);

    expect(await connect().hbase.ping(signal)).toMatchObject({
      master: `localhost:${sandbox.ports.master2}`,
    });
    await expectExactlyOnce(target.table, written);
  });

  test('a new client loads while a ZooKeeper member is down', async () => {
    const { target, written } = await prepare();
    await tables.sandbox.kill('zookeeper');
    const client = new BulkLoadClient({
      client: loads.temporal,
      taskQueue: loads.taskQueue,
      settings: loads.settings,
    });
    onTestFinished(() => client.close());

    // The other two serve nobody while they elect a leader.
    await vi.waitFor(() => connect().id(signal), 30_000);
    // The worker has not used this cluster yet, so it too must ask ZooKeeper.
    await client.load({ ...target, cluster: 'impatient' });

    await expectExactlyOnce(target.table, written);
  });
});
