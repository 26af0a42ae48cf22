import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../activities/common/cluster';
import { loadSettings } from '../../lib/settings';
import { sandbox, settingsOf } from '../support/sandbox';

/** Longer than every deadline below, and than ZooKeeper's and that for connecting to HBase. */
const STALL_MS = 13_000;

test('a stall of this process is not blamed on ZooKeeper, HBase or HDFS', async () => {
  const servers = await sandbox();
  const { signal } = new AbortController();
  function connect(more = {}): Cluster {
    const deadlines = {
      'hbase.rpc.timeout': '12000',
      'hbase.bulkload.webhdfs.timeout.ms': '12000',
    };
    const cluster = new Cluster(
      loadSettings(settingsOf(servers, undefined, { ...deadlines, ...more })),
    );
    onTestFinished(() => cluster.close());
    return cluster;
  }
  const id = await connect().id(signal);
  const byRpc = connect({
    'hbase.client.registry.impl': 'MasterRegistry',
    'hbase.masters': `127.0.0.1:${servers.ports.master}`,
  });

  const answers = Promise.all([connect().id(signal), byRpc.id(signal), connect().fs.home(signal)]);
  await new Promise(setImmediate);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, STALL_MS);

  expect(await answers).toEqual([id, id, `/user/${servers.user}`]);
});

test('a quorum may end in a chroot', async () => {
  const servers = await sandbox();
  const { signal } = new AbortController();
  const overrides = {
    'hbase.zookeeper.quorum': `127.0.0.1:${servers.ports.zookeeper}/hbase`,
    'zookeeper.znode.parent': '/',
  };
  const cluster = new Cluster(loadSettings(settingsOf(servers, undefined, overrides)));
  onTestFinished(() => cluster.close());
  expect(await cluster.hbase.ping(signal)).toMatchObject({
    master: expect.stringContaining(`:${servers.ports.master}`),
  });
});
