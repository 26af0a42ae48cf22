import { getEventListeners } from 'node:events';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { toError } from '../../../lib/hbase/rpc/exceptions';
import { Rpc } from '../../../lib/hbase/rpc/rpc';
import { exceptionFrame, mockHBase, type MockHBase } from '../../support/mock-hbase';
import { int32, refusingPort } from '../../support/mock-server';

const TIMEOUT_MS = 600_000;

function client(): (server: { address: string }, signal?: AbortSignal) => Promise<string> {
  const rpc = new Rpc({ user: 'ann' }, TIMEOUT_MS);
  onTestFinished(() => rpc.close());
  return async ({ address }, signal = new AbortController().signal) =>
    (await rpc.call(address, 'GetClusterId', {}, signal)).clusterId;
}

function arrival({ calls }: MockHBase, count: number): Promise<void> {
  return vi.waitFor(() => expect(calls).toHaveLength(count), { timeout: 30_000, interval: 5 });
}

function failure(code: string, words = ''): object {
  return { name: 'BulkLoadError', code, message: expect.stringContaining(words) };
}

function rejected(count: number, reason: object): object[] {
  return Array(count).fill({ status: 'rejected', reason });
}

describe('a connection', () => {
  test('carries many calls, which may be answered in any order', async () => {
    const server = await mockHBase();
    const ask = client();
    const ids = Array.from({ length: 40 }, (_, i) => String(i));
    const answers = Promise.all(ids.map(() => ask(server)));
    await arrival(server, ids.length);
    for (const i of ids.toReversed()) server.calls[Number(i)]!.reply({ clusterId: i });
    expect(await answers).toEqual(ids);
    expect(server.accepted()).toBe(1);
    expect(server.calls[0]).toMatchObject({
      greeting: { userInfo: { effectiveUser: 'ann' }, serviceName: 'ClientMetaService' },
      header: { requestParam: true, timeout: TIMEOUT_MS },
    });
  });

  test('fails only the call that an exception answers', async () => {
    const server = await mockHBase();
    const ask = client();
    const results = Promise.allSettled([ask(server), ask(server)]);
    await arrival(server, 2);
    server.calls[0]!.fail('org.apache.hadoop.hbase.CallQueueTooBigException');
    server.calls[1]!.reply({ clusterId: 'fine' });
    expect(await results).toMatchObject([{ reason: failure('ServerBusy') }, { value: 'fine' }]);
  });

  const refusal = exceptionFrame(-1, { className: 'ipc.BadAuthException' });
  test.each<[string, (socket: import('node:net').Socket) => unknown, object]>([
    ['is closed', (socket) => socket.end(), failure('Unavailable', 'was closed')],
    ['is reset', (socket) => socket.resetAndDestroy(), failure('Unavailable', 'ECONNRESET')],
    ['ends inside a frame', (socket) => socket.end(int32(9)), failure('Unavailable', 'closed')],
    ['gets call ID -1', (socket) => socket.write(refusal), failure('InvalidSettings', 'BadAuth')],
    [
      'leads to a web server',
      (socket) => socket.write('HTTP/1.1 400 Bad Request\r\n\r\n'),
      failure('Unavailable', "not HBase's protocol"),
    ],
  ])('that %s fails every call, and is replaced', async (_, fault, error) => {
    const server = await mockHBase((call) => {
      if (server.calls.length === 3) fault(call.socket);
      if (server.calls.length > 3) call.reply({ clusterId: 'again' });
    });
    const ask = client();
    const results = await Promise.allSettled([ask(server), ask(server), ask(server)]);
    expect(results).toMatchObject(rejected(3, error));
    expect(await ask(server)).toBe('again');
    expect([server.accepted(), server.calls.length]).toEqual([2, 4]);
  });

  test('that is refused names the server', async () => {
    const dead = await refusingPort();
    await expect(client()(dead)).rejects.toMatchObject(
      failure('Unavailable', `${dead.address}: ECONNREFUSED`),
    );
  });

  test.each(['127.0.0.1:65536', '127.0.0.1:x', '127.0.0.1'])(
    'to the damaged address %s is an ordinary failure',
    async (address) => {
      await expect(client()({ address })).rejects.toMatchObject(
        failure('Unavailable', 'not a host and port'),
      );
    },
  );
});

describe('a deadline', () => {
  function fakeTimers(): void {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
  }
  const late = failure('Unavailable', `no answer to GetClusterId within ${TIMEOUT_MS} ms`);

  test("can be one call's own, which the server is told", async () => {
    const server = await mockHBase();
    const rpc = new Rpc({ user: 'ann' }, TIMEOUT_MS);
    onTestFinished(() => rpc.close());
    const { signal } = new AbortController();
    await expect(rpc.call(server.address, 'GetClusterId', {}, signal, 500)).rejects.toMatchObject(
      failure('Unavailable', 'within 500 ms'),
    );
    await arrival(server, 1);
    expect(server.calls[0]!.header.timeout).toBe(500);
  });

  test('on a live connection fails one call, whose late answer is ignored', async () => {
    fakeTimers();
    const server = await mockHBase((call) => {
      if (call.header.callId === 2) server.calls[0]!.reply({ clusterId: 'late' });
      if (call.header.callId > 0) call.reply({ clusterId: 'prompt' });
    });
    const ask = client();
    const slow = ask(server);
    await ask(server);
    vi.advanceTimersByTime(TIMEOUT_MS);
    await expect(slow).rejects.toMatchObject(late);
    expect(await ask(server)).toBe('prompt');
    expect(server.accepted()).toBe(1);
  });

  test('on a wholly silent connection replaces it', async () => {
    fakeTimers();
    const server = await mockHBase(
      (call) => server.accepted() > 1 && call.reply({ clusterId: 'b' }),
    );
    const ask = client();
    const results = Promise.allSettled([ask(server), ask(server)]);
    await arrival(server, 2);
    vi.advanceTimersByTime(TIMEOUT_MS);
    expect(await results).toMatchObject(rejected(2, late));
    expect(await ask(server)).toBe('b');
  });
});

describe('a signal', () => {
  const reason = new Error('stop');

  test('that is already aborted opens no connection', async () => {
    const server = await mockHBase();
    await expect(client()(server, AbortSignal.abort(reason))).rejects.toBe(reason);
    expect(server.accepted()).toBe(0);
  });

  test('ends its own calls, without a warning or a leak, and spares the others', async () => {
    const warn = vi.spyOn(process, 'emitWarning');
    onTestFinished(() => warn.mockRestore());
    const server = await mockHBase();
    const ask = client();
    const controller = new AbortController();
    const other = ask(server);
    const results = Promise.allSettled(
      Array.from({ length: 30 }, () => ask(server, controller.signal)),
    );
    await arrival(server, 31);
    controller.abort(reason);
    expect(await results).toEqual(rejected(30, reason));
    server.calls[0]!.reply({ clusterId: 'spared' });
    expect(await other).toBe('spared');
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
    expect(warn).not.toHaveBeenCalled();
  });
});

describe('exceptions', () => {
  const plain = { stackTrace: '', doNotRetry: false, serverOverloaded: false };

  test.each([
    ['NotServingRegionException', 'RegionMoved', true],
    ['exceptions.RegionMovedException', 'RegionMoved', true],
    ['exceptions.RegionOpeningException', 'RegionMoved', true],
    ['UnknownScannerException', 'RegionMoved', true],
    ['RegionTooBusyException', 'ServerBusy', true],
    ['quotas.RpcThrottlingException', 'ServerBusy', true],
    ['PleaseHoldException', 'ServerBusy', true],
    ['ipc.ServerNotRunningYetException', 'Unavailable', true],
    ['regionserver.RegionServerStoppedException', 'Unavailable', true],
    ['security.AccessDeniedException', 'PermissionDenied', false],
    ['quotas.SpaceLimitingException', 'QuotaExceeded', false],
    ['TableNotFoundException', 'TableNotFound', false],
    ['master.TableStateManager$TableNotFoundException', 'TableNotFound', false],
    ['TableNotEnabledException', 'TableDisabled', false],
    ['NamespaceNotFoundException', 'NotFound', false],
    ['regionserver.NoSuchColumnFamilyException', 'NotFound', false],
    ['TableExistsException', 'AlreadyExists', false],
    ['ipc.UnknownServiceException', 'InvalidSettings', false],
  ])('%s is %s, whatever its flags', (name, code, retryable) => {
    const exception = { ...plain, className: `org.apache.hadoop.hbase.${name}` };
    for (const doNotRetry of [true, false]) {
      expect(toError('s', { ...exception, doNotRetry })).toMatchObject({ code, retryable });
    }
  });

  test.each([
    [{}, 'Unavailable'],
    [{ doNotRetry: true }, 'Rejected'],
    [{ serverOverloaded: true }, 'ServerBusy'],
  ])('an unknown one with the flags %j is %s', (flags, code) => {
    expect(toError('s', { ...plain, className: 'a.NewException', ...flags }).code).toBe(code);
  });

  test('a message has the first line, without the package, and the remedy', () => {
    const className = 'org.apache.hadoop.hbase.TableNotEnabledException';
    const stackTrace = `${className}: t is off.\n\tat a.B.c(B.java:1)`;
    expect(toError('server', { ...plain, className, stackTrace }).message).toBe(
      'server: TableNotEnabledException: t is off. Enable the table.',
    );
  });
});
