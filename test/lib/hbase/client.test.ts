import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HBaseClient } from '../../../lib/hbase';
import { loadSettings } from '../../../lib/settings';
import { metaRow, mockHBase, type RpcCall } from '../../support/mock-hbase';

const { signal } = new AbortController();
const WHOLE = { results: [metaRow('a', {})], moreResults: false };

/** One server that is the registry, the Master and the holder of every region. */
async function cluster(handle: (call: RpcCall, count: number) => unknown, overrides = {}) {
  const calls: RpcCall[] = [];
  const mock = await mockHBase((call) => {
    const server = { host: mock.host, port: mock.port };
    if (call.greeting.serviceName !== 'ClientMetaService') handle(call, calls.push(call));
    else call.reply({ server, locations: [{ server }] });
  });
  const hbase = new HBaseClient(
    loadSettings({ confDirs: [], overrides: { 'hbase.masters': mock.address, ...overrides } }),
  );
  onTestFinished(() => hbase.close());
  const region = { name: '61', encodedName: 'a', startKey: '', endKey: '', server: mock.address };
  return { hbase, mock, calls, region };
}

function nameOf({ cells }: { cells: { row: Uint8Array }[] }): string {
  return Buffer.from(cells[0]!.row).toString('hex');
}

describe('regions', () => {
  test('come from every page, without split parents, and with a server only when open', async () => {
    const open = { state: 'OPEN', server: 'rs.test:1' };
    const pages = [
      [metaRow('dead', { split: true, offline: true }, open), metaRow('a', { endKey: '80' }, open)],
      [],
      [
        metaRow('dead1', {}, { state: 'SPLIT' }),
        { cells: metaRow('dead2', {}, open).cells.slice(1) },
      ],
      [metaRow('b', { startKey: '80' }, { ...open, state: 'CLOSING' })],
    ];
    const { hbase, calls } = await cluster((call, count) =>
      call.reply({
        scannerId: '18446744073709551615',
        results: pages[count - 1],
        moreResultsInRegion: count < 4,
      }),
    );
    expect(await hbase.regions('t', signal)).toEqual([
      {
        name: nameOf(pages[0]![1]!),
        encodedName: 'a'.padEnd(32, '0'),
        startKey: '',
        endKey: '80',
        server: 'rs.test:1',
      },
      { name: nameOf(pages[3]![0]!), encodedName: 'b'.padEnd(32, '0'), startKey: '80', endKey: '' },
    ]);
    expect(calls.map(({ request }) => Number(request.nextCallSeq))).toEqual([0, 1, 2, 3]);
    expect(String(calls[3]!.request.scannerId)).toBe('18446744073709551615');
  });

  test.each<[string, (call: RpcCall) => void, number]>([
    ['hbase:meta has moved', (call) => call.fail('NotServingRegionException'), 2],
    ['its server has died', (call) => call.socket.destroy(), 2],
    [
      'a split is half recorded',
      (call) => call.reply({ ...WHOLE, results: [metaRow('a', { endKey: '80' })] }),
      1,
    ],
  ])('are read again when %s', async (_, fault, lookUps) => {
    const { hbase, mock } = await cluster((call, count) =>
      count === 1 ? fault(call) : call.reply(WHOLE),
    );
    expect(await hbase.regions('t', signal)).toHaveLength(1);
    const times = (name: string) => mock.calls.filter(({ method }) => method === name).length;
    expect([times('GetMetaRegionLocations'), times('Scan')]).toEqual([lookUps, 2]);
  });

  test.each([
    ['empty pages', []],
    ['the same page', WHOLE.results],
  ])('are given up on when the server sends %s for ever', async (_, results) => {
    const { hbase } = await cluster((call, count) =>
      count < 1_000 ? call.reply({ results }) : call.fail('StillAsking', { doNotRetry: true }),
    );
    await expect(hbase.regions('t', signal)).rejects.toMatchObject({
      code: 'Unavailable',
      message: expect.stringContaining('does not advance'),
    });
  });

  test('of a table that the Master does not know are TableNotFound', async () => {
    const { hbase } = await cluster((call) =>
      call.method === 'Scan'
        ? call.reply({ moreResults: false })
        : call.fail('TableNotFoundException'),
    );
    await expect(hbase.regions('t', signal)).rejects.toMatchObject({ code: 'TableNotFound' });
  });
});

describe('calls', () => {
  test('a bulk load is never sent twice', async () => {
    const { hbase, calls, region } = await cluster((call) => call.socket.destroy());
    const loading = hbase.bulkLoad(
      region,
      'token',
      { files: [{ family: 'f', uri: '/a' }], copy: false },
      signal,
    );
    await expect(loading).rejects.toMatchObject({ code: 'Unavailable' });
    expect(calls).toMatchObject([{ request: { assignSeqNum: true, bulkToken: 'token' } }]);
  });

  test('a table state from a newer server does not pass for a missing table', async () => {
    const { hbase } = await cluster((call) => call.reply({ tableState: { state: 9 } }));
    await expect(hbase.tableState('t', signal)).rejects.toMatchObject({ code: 'Unsupported' });
  });

  test("an abort between attempts gives the signal's reason", async () => {
    const controller = new AbortController();
    const reason = new Error('stop');
    const { hbase } = await cluster((call, count) => {
      call.fail('PleaseHoldException');
      if (count === 2) setTimeout(() => controller.abort(reason), 50);
    });
    await expect(hbase.tableState('t', controller.signal)).rejects.toBe(reason);
  });

  test('a closed client does not connect again', async () => {
    const { hbase, mock } = await cluster((call, count) =>
      count > 1 ? call.reply() : hbase.close(),
    );
    await expect(hbase.tableState('t', signal)).rejects.toThrow('the client was closed');
    await vi.waitFor(() => expect(mock.sockets.size).toBe(0), 30_000);
    expect(mock.accepted()).toBe(2);
  });
});

describe('creating a table', () => {
  const [running, finished] = [{ state: 1 }, { state: 2 }];
  const [enabled, enabling] = [{ tableState: { state: 0 } }, { tableState: { state: 3 } }];

  /** Gives the answers in turn. A string is an exception. */
  async function create(...answers: (object | string)[]): Promise<RpcCall[]> {
    const { hbase, calls } = await cluster((call, count) => {
      const answer = answers[count - 1]!;
      return typeof answer === 'string' ? call.fail(answer) : call.reply(answer);
    });
    await hbase.createTable('t', [{ name: 'f', settings: {} }], [], signal);
    return calls;
  }

  test("waits for the Master's procedure", async () => {
    const calls = await create({ procId: 7 }, running, running, finished, enabled);
    const polls = calls.filter(({ method }) => method === 'getProcedureResult');
    expect(polls.map(({ request }) => String(request.procId))).toEqual(['7', '7', '7']);
  });

  test('waits for one that someone else is creating', async () => {
    const answers = ['TableExistsException', 'TableNotFoundException', enabling, enabled];
    expect(await create(...answers)).toHaveLength(answers.length);
  });

  test('reports a procedure that is rolled back', async () => {
    const failure = { cause: { className: 'a.QuotaExceededException', message: 'too many' } };
    await expect(create({ procId: 7 }, { ...finished, failure })).rejects.toMatchObject({
      code: 'QuotaExceeded',
      reason: 'QuotaExceededException: too many',
    });
  });
});

describe('settings', () => {
  test('a timeout of 0 means none, as in HBase', async () => {
    const slow = (call: RpcCall): unknown => setTimeout(() => call.reply(), 50);
    const { hbase } = await cluster(slow, { 'hbase.rpc.timeout': '0' });
    expect(await hbase.tableState('t', signal)).toBe('enabled');
  });

  test.each([
    ['hbase.security.authentication', 'digest', 'InvalidSettings'],
    ['hbase.client.registry.impl', 'com.example.Registry', 'Unsupported'],
    ['hbase.rpc.timeout', '-1', 'InvalidSettings'],
    ['hbase.rpc.timeout', '2147483648', 'InvalidSettings'],
    ['hbase.zookeeper.quorum', '', 'InvalidSettings'],
    ['hbase.zookeeper.quorum', 'zk.test:99999', 'InvalidSettings'],
    ['hbase.zookeeper.quorum', 'zk.test:2181/hbase,zk2.test:2181/hbase', 'InvalidSettings'],
    ['hbase.zookeeper.quorum', 'a.test b.test', 'InvalidSettings'],
    ['hbase.zookeeper.property.clientPort', '99999', 'InvalidSettings'],
    ['zookeeper.znode.parent', 'hbase', 'InvalidSettings'],
    ['zookeeper.znode.parent', '/a//b', 'InvalidSettings'],
  ])('%s=%s is refused by name', (key, value, code) => {
    const overrides = { 'hbase.zookeeper.quorum': 'zk.test', [key]: value };
    expect(() => new HBaseClient(loadSettings({ confDirs: [], overrides }))).toThrow(
      expect.objectContaining({ code, subject: expect.stringContaining(key) }),
    );
  });
});
