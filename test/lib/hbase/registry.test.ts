import net from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BulkLoadError } from '../../../lib/errors';
import { createRegistry, type Registry } from '../../../lib/hbase/registry';
import { Rpc } from '../../../lib/hbase/rpc/rpc';
import { loadSettings } from '../../../lib/settings';
import { mockHBase, znode } from '../../support/mock-hbase';
import {
  framed,
  int32,
  listen,
  type Listening,
  refusingPort,
  silentServer,
} from '../../support/mock-server';
import { mockZooKeeper } from '../../support/mock-zookeeper';

const { signal } = new AbortController();
const NO_AUTH = -102;
const ZNODES = {
  '/hbase/hbaseid': znode('ClusterIdNode', { clusterId: 'id' }),
  '/hbase/master': znode('ServerNode', { server: { host: 'master.test', port: 1 } }),
  '/hbase/meta-region-server': znode('ServerNode', { server: { host: 'meta.test', port: 2 } }),
};

function registry(
  overrides: Record<string, string>,
  rpc = new Rpc({ user: 'ann' }, 60_000),
): Registry {
  onTestFinished(() => rpc.close());
  return createRegistry(loadSettings({ confDirs: [], overrides }), rpc);
}

function quorumOf(...members: { address: string }[]): Record<string, string> {
  return { 'hbase.zookeeper.quorum': members.map(({ address }) => address).join(',') };
}

function failure(code: string, words: string): object {
  return { name: 'BulkLoadError', code, message: expect.stringContaining(words) };
}

function openSockets({ sockets }: Listening, count: number): Promise<void> {
  return vi.waitFor(() => expect(sockets.size).toBe(count), { timeout: 30_000, interval: 5 });
}

describe('ZooKeeper', () => {
  test('gives the ID and the servers, and no session stays open', async () => {
    const member = await mockZooKeeper(ZNODES);
    const { clusterId, master, metaServer } = registry({
      'hbase.zookeeper.quorum': member.host,
      'hbase.zookeeper.property.clientPort': String(member.port),
      'zookeeper.znode.parent': '/hbase/',
    });
    const answers = await Promise.all([clusterId(signal), master(signal), metaServer(signal)]);
    expect(answers).toEqual(['id', 'master.test:1', 'meta.test:2']);
    await openSockets(member, 0);
  });

  test("the clients' own quorum comes first", async () => {
    const [forServers, forClients] = [await silentServer(), await mockZooKeeper(ZNODES)];
    const settings = {
      ...quorumOf(forServers),
      'hbase.client.zookeeper.quorum': forClients.address,
    };
    expect(await registry(settings).clusterId(signal)).toBe('id');
    expect(forServers.accepted()).toBe(0);
  });

  test.each([':PORT/shared/prod', '/shared/prod/'])('the quorum may end in %s', async (end) => {
    const member = await mockZooKeeper({ '/shared/prod/hbase/hbaseid': ZNODES['/hbase/hbaseid'] });
    const first = await refusingPort();
    const { clusterId } = registry({
      'hbase.zookeeper.quorum': `${first.address}, ${member.host}${end.replace('PORT', member.port)}`,
      'hbase.zookeeper.property.clientPort': String(member.port),
    });
    expect(await clusterId(signal)).toBe('id');
  });

  test('one that hangs up once is asked again', async () => {
    const { port, host } = await mockZooKeeper(ZNODES);
    const member = await listen(
      net.createServer((socket) => {
        if (member.accepted() === 0) socket.end();
        else socket.pipe(net.connect(port, host).on('error', () => socket.destroy())).pipe(socket);
      }),
    );
    expect(await registry(quorumOf(member)).clusterId(signal)).toBe('id');
  });

  test('missing and forbidden nodes are explained', async () => {
    const { clusterId, master, metaServer } = registry(
      quorumOf(await mockZooKeeper({ '/hbase/master': NO_AUTH })),
    );
    await expect(clusterId(signal)).rejects.toMatchObject(
      failure('InvalidSettings', 'znode.parent'),
    );
    await expect(metaServer(signal)).rejects.toMatchObject(failure('Unavailable', 'no server'));
    await expect(master(signal)).rejects.toMatchObject(failure('Unavailable', 'NO_AUTH'));
  });

  test('one good member is enough among dead and frozen ones', async () => {
    const members = [silentServer(), refusingPort(), mockZooKeeper(ZNODES), silentServer()];
    const { clusterId } = registry(quorumOf(...(await Promise.all(members))));
    expect(await clusterId(signal)).toBe('id');
  });

  test('a silent one meets a deadline, and its connection is closed', async () => {
    const member = await silentServer();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const reading = registry(quorumOf(member)).clusterId(signal);
    await openSockets(member, 1);
    vi.advanceTimersByTime(60_000);
    await expect(reading).rejects.toMatchObject(failure('Unavailable', 'no answer within'));
    await openSockets(member, 0);
  });

  test('one that is down is named, with the cause', async () => {
    const dead = await refusingPort();
    await expect(registry(quorumOf(dead)).clusterId(signal)).rejects.toMatchObject(
      failure('Unavailable', `ZooKeeper ${dead.address}: ECONNREFUSED`),
    );
  });

  test.each([
    ['hangs up', Buffer.alloc(0), 'closed'],
    [
      'is a web server',
      Buffer.from('HTTP/1.1 400 Bad Request\r\n\r\n'),
      "not ZooKeeper's protocol",
    ],
    ['sends a short frame', framed(int32(0)), "not ZooKeeper's protocol"],
    ['sends a negative length', int32(-4), "not ZooKeeper's protocol"],
  ])('a server that %s is an ordinary failure', async (_, bytes, words) => {
    const server = await listen(
      net.createServer((socket) => socket.once('data', () => socket.end(bytes))),
    );
    await expect(registry(quorumOf(server)).clusterId(signal)).rejects.toMatchObject(
      failure('Unavailable', words),
    );
  });

  test.each([0, 1])('a read can be aborted with %i connections open', async (count) => {
    const member = await silentServer();
    const controller = new AbortController();
    const reason = new Error('stop');
    const reading = registry(quorumOf(member)).clusterId(controller.signal);
    if (count > 0) await openSockets(member, count);
    controller.abort(reason);
    await expect(reading).rejects.toBe(reason);
    await openSockets(member, 0);
  });
});

describe('the registry RPC', () => {
  test('passes over servers that fail, and then stays with the one that answered', async () => {
    const starting = await mockHBase((call) => call.fail('ServerNotRunningYetException'));
    const good = await mockHBase((call) => call.reply({ clusterId: 'id' }));
    const servers = [await refusingPort(), starting, good].map(({ address }) => address).join();
    const { clusterId } = registry({ 'hbase.client.bootstrap.servers': servers });
    expect([await clusterId(signal), await clusterId(signal)]).toEqual(['id', 'id']);
    expect(starting.calls).toHaveLength(1);
  });

  test('gives the primary replica of hbase:meta', async () => {
    const locations = [1, 0].map((replicaId) => ({
      region: { replicaId },
      server: { host: `replica${replicaId}.test`, port: 1 },
    }));
    const { address } = await mockHBase((call) => call.reply({ locations }));
    expect(await registry({ 'hbase.masters': address }).metaServer(signal)).toBe('replica0.test:1');
  });

  test.each([
    [{ 'hbase.masters': 'a.test, b.test:5,[::1]' }, ['a.test:16000', 'b.test:5', '[::1]:16000']],
    [{ 'hbase.masters': 'a.test', 'hbase.client.bootstrap.servers': 'b.test' }, ['b.test:16020']],
    [
      {
        'hbase.client.registry.impl': 'org.apache.hadoop.hbase.client.MasterRegistry',
        'hbase.client.bootstrap.servers': 'b.test',
        'hbase.master.hostname': 'a.test',
        'hbase.master.port': '7',
      },
      ['a.test:7'],
    ],
  ])('takes its servers from %j', async (settings, expected) => {
    const rpc = new Rpc({ user: 'ann' }, 60_000);
    const down = new BulkLoadError('Unavailable', { subject: 'server', reason: 'down' });
    const call = vi.spyOn(rpc, 'call').mockRejectedValue(down);
    await expect(registry(settings, rpc).master(signal)).rejects.toBe(down);
    expect([...new Set(call.mock.calls.map(([server]) => server))]).toEqual(expected);
  });
});
