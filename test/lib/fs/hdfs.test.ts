import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Hdfs } from '../../../lib/fs';
import {
  afterBody,
  answer,
  fileStatus,
  type Handler,
  inTurn,
  json,
  mockWebHdfs,
  notFound,
  page,
  redirectTo,
  remoteException,
  reset,
  silence,
  standby,
} from '../../support/mock-hdfs';
import { refusingPort } from '../../support/mock-server';

const SHORT_MS = 300;
const DATA = Buffer.from('hello');
const found = json({ FileStatus: fileStatus() });
const yes = json({ boolean: true });

function connect(servers: { host: string; port: number }[], timeoutMs?: number): Hdfs {
  const nameNodes = servers.map(({ host, port }) => ({ host, port }));
  const hdfs = new Hdfs({ nameNodes, user: 'ann', timeoutMs });
  onTestFinished(() => hdfs.close());
  return hdfs;
}

async function withNameNode(handle: Handler, timeoutMs?: number) {
  const nameNode = await mockWebHdfs(handle);
  return { nameNode, hdfs: connect([nameNode], timeoutMs) };
}

async function withDataNode(handle: Handler, timeoutMs?: number) {
  const dataNode = await mockWebHdfs(handle);
  return { dataNode, ...(await withNameNode(redirectTo(dataNode), timeoutMs)) };
}

function failure(code: string, words = ''): object {
  return { name: 'BulkLoadError', code, message: expect.stringContaining(words) };
}

function until(check: () => void): Promise<void> {
  return vi.waitFor(check, { timeout: 30_000, interval: 5 });
}

describe('what the webhdfs package gets wrong', () => {
  test('a rename or delete answered with false gives false', async () => {
    const { hdfs, nameNode } = await withNameNode(json({ boolean: false }));
    expect(await hdfs.rename('/a', '/b')).toBe(false);
    expect(await hdfs.remove('/a')).toBe(false);
    expect(nameNode.requests).toMatchObject([
      { method: 'PUT', op: 'RENAME', path: '/a', query: { destination: '/b', 'user.name': 'ann' } },
      { method: 'DELETE', op: 'DELETE', path: '/a', query: { recursive: 'true' } },
    ]);
  });

  test('an upload that the DataNode answers with 503 fails', async () => {
    const { hdfs, dataNode } = await withDataNode(afterBody(answer(503, 'busy')));
    await expect(hdfs.writeFile('/a', DATA, 0o644)).rejects.toMatchObject(
      failure('Unavailable', `DataNode ${dataNode.address} answered HTTP 503`),
    );
  });

  test('a read answered with 503 does not give the error page as content', async () => {
    const { hdfs } = await withDataNode(answer(503, 'busy!'));
    await expect(hdfs.readFile('/a')).rejects.toMatchObject(failure('Unavailable', 'HTTP 503'));
    await expect(hdfs.read('/a', 0, 5)).rejects.toMatchObject(failure('Unavailable', 'HTTP 503'));
  });

  test.each([withNameNode, withDataNode])(
    'a read answered with an empty 401 does not give an empty file (%#)',
    async (start) => {
      const { hdfs } = await start(answer(401));
      await expect(hdfs.readFile('/a')).rejects.toMatchObject(
        failure('Unauthenticated', 'Kerberos'),
      );
    },
  );

  test('a standby NameNode does not make a file look missing', async () => {
    const { hdfs } = await withNameNode(inTurn(standby, notFound));
    await expect(hdfs.stat('/a')).rejects.toMatchObject(failure('Unavailable', 'Standby'));
    expect(await hdfs.stat('/a')).toBeUndefined();
  });

  test.each([
    ['FileNotFoundException', 'File does not exist: /a', 'NotFound'],
    ['FileAlreadyExistsException', '/a exists', 'AlreadyExists'],
    ['AlreadyBeingCreatedException', 'lease held', 'AlreadyExists'],
    ['AccessControlException', 'Permission denied: user=ann', 'PermissionDenied'],
    ['AccessControlException', '/f (is not a directory)', 'InvalidInput'],
    ['DSQuotaExceededException', 'over quota', 'QuotaExceeded'],
    ['MaxDirectoryItemsExceededException', 'too many', 'QuotaExceeded'],
    ['ParentNotDirectoryException', '/f', 'InvalidInput'],
    ['SafeModeException', 'in safe mode', 'Unavailable'],
    ['RetriableException', 'later', 'Unavailable'],
    ['IOException', 'Failed to find datanode', 'Unavailable'],
    ['IOException', 'Offset=9 out of the range [0, 5)', 'SourceChanged'],
    ['IOException', 'something new', 'Rejected'],
  ])('a RemoteException keeps its class: %s, %s', async (exception, message, code) => {
    const { hdfs } = await withNameNode(remoteException(403, exception, message));
    await expect(hdfs.mkdirs('/a', 0o755)).rejects.toMatchObject(
      failure(code, `${exception}: ${message}`),
    );
  });

  test('a create that the NameNode answers with 503 settles', async () => {
    const { hdfs } = await withNameNode(inTurn(notFound, answer(503)));
    await expect(hdfs.create('/a', 0o644)).rejects.toMatchObject(failure('Unavailable', '503'));
  });

  test('a read whose connection is reset settles', async () => {
    const { hdfs } = await withDataNode(reset);
    await expect(hdfs.readFile('/a')).rejects.toMatchObject(failure('Unavailable', 'broke off'));
  });

  test('a silent server meets a deadline', async () => {
    const { hdfs } = await withNameNode(silence, SHORT_MS);
    await expect(hdfs.stat('/a')).rejects.toMatchObject(
      failure('Unavailable', `did not answer within ${SHORT_MS} ms`),
    );
  });

  test.each([
    ['/a%20b', '/a%2520b'],
    ['/a\\b', '/a%5Cb'],
    ['/é/日本', '/%C3%A9/%E6%97%A5%E6%9C%AC'],
    ['/a b+c;d#e?f&g', '/a%20b%2Bc%3Bd%23e%3Ff%26g'],
  ])('the path %s addresses itself', async (path, escaped) => {
    const { hdfs, nameNode } = await withNameNode(yes);
    await hdfs.rename(path, `${path}2`);
    expect(nameNode.requests[0]!.target.split('?')[0]).toBe(`/webhdfs/v1${escaped}`);
    expect(nameNode.requests[0]!.query.destination).toBe(`${path}2`);
  });

  test('a create never overwrites', async () => {
    const received: Buffer[] = [];
    const { hdfs, dataNode } = await withDataNode(afterBody(answer(201), received));
    await hdfs.writeFile('/a', DATA, 0o640);
    expect(dataNode.requests[0]!.query).toMatchObject({ overwrite: 'false', permission: '640' });
    expect(Buffer.concat(received)).toEqual(DATA);
  });

  test('the request package is never loaded', async () => {
    const { hdfs } = await withNameNode(found);
    await hdfs.stat('/a');
    const loaded = Object.keys(require.cache);
    expect(loaded.filter((file) => /\/(request|form-data|tough-cookie)\//.test(file))).toEqual([]);
  });
});

describe.each([
  ['rename', (hdfs: Hdfs) => hdfs.rename('/a', '/b')],
  ['delete', (hdfs: Hdfs) => hdfs.remove('/a')],
])('a %s', (_, change) => {
  test.each([
    ['a reset', reset],
    ['silence', silence],
    ['a 503', answer(503)],
  ])('is not sent again after %s', async (_, fault) => {
    const nameNodes = [await mockWebHdfs(inTurn(fault, yes)), await mockWebHdfs(yes)];
    await expect(change(connect(nameNodes, 1_000))).rejects.toMatchObject(failure('Unavailable'));
    expect(nameNodes.map(({ requests }) => requests.length)).toEqual([1, 0]);
  });

  test('is not sent again when a kept-alive connection breaks', async () => {
    const { hdfs, nameNode } = await withNameNode(inTurn(found, reset, yes));
    await hdfs.stat('/a');
    await expect(change(hdfs)).rejects.toMatchObject(failure('Unavailable'));
    expect([nameNode.requests.length, nameNode.accepted()]).toEqual([2, 1]);
  });

  test('goes to the next NameNode when it certainly was not carried out', async () => {
    const active = await mockWebHdfs(yes);
    const hdfs = connect([await refusingPort(), await mockWebHdfs(standby), active]);
    expect(await change(hdfs)).toBe(true);
    expect(active.requests).toHaveLength(1);
  });
});

describe('a call that can be repeated', () => {
  test('is sent again when a kept-alive connection breaks', async () => {
    const { hdfs, nameNode } = await withNameNode(inTurn(found, reset, found));
    await hdfs.stat('/a');
    expect(await hdfs.stat('/a')).toMatchObject({ name: 'a', sizeBytes: 5, mode: 0o644 });
    expect(nameNode.requests).toHaveLength(3);
  });

  test('is sent again when a new connection breaks', async () => {
    const { hdfs } = await withNameNode(inTurn(reset, found));
    expect(await hdfs.stat('/a')).toMatchObject({ name: 'a' });
  });

  test('finds the active NameNode, and then stays with it', async () => {
    const nameNodes = await Promise.all([reset, standby, found].map(mockWebHdfs));
    const hdfs = connect(nameNodes);
    await hdfs.stat('/a');
    await hdfs.stat('/a');
    expect(nameNodes.map(({ requests }) => requests.map(({ op }) => op).join())).toEqual([
      'SETTIMES',
      'SETTIMES',
      'SETTIMES,GETFILESTATUS,GETFILESTATUS',
    ]);
  });

  test('passes over a server whose proxy answers for it', async () => {
    const hdfs = connect(await Promise.all([answer(503), found].map(mockWebHdfs)));
    expect(await hdfs.stat('/a')).toMatchObject({ name: 'a' });
  });

  test('names a NameNode that cannot be reached', async () => {
    const dead = await refusingPort();
    await expect(connect([dead]).stat('/a')).rejects.toMatchObject(
      failure('Unavailable', `NameNode ${dead.address} cannot be reached (ECONNREFUSED)`),
    );
  });
});

describe('answers', () => {
  test.each([
    ['a web page', answer(200, '<html>')],
    ['other JSON', json({ FileStatus: { type: 'FILE' } })],
    ['null', json(null)],
    ['a 404 that is not from HDFS', answer(404, 'Not Found')],
  ])('%s is an error, not a missing file', async (_, handle) => {
    const { hdfs } = await withNameNode(handle);
    await expect(hdfs.stat('/a')).rejects.toMatchObject(failure('Rejected'));
  });

  test('a file ID keeps all 64 bits', async () => {
    const text = JSON.stringify({ FileStatus: fileStatus() }).replace('16400', '9007199254740993');
    const { hdfs } = await withNameNode(answer(200, text));
    expect((await hdfs.stat('/a'))?.fileId).toBe('9007199254740993');
  });

  test('an error drops stack traces and the queries of URLs', async () => {
    const message = 'at http://dn/a?op=OPEN&delegation=SECRET failed\n\tat Foo.java';
    const { hdfs } = await withNameNode(remoteException(403, 'IOException', message));
    await expect(hdfs.stat('/a')).rejects.toThrow(/IOException: at http:\/\/dn\/a failed\.$/);
  });

  test.each(['a', '/a/../b', '/a/.', '/a\0', '/\ud800'])('%j is never sent', async (path) => {
    const { hdfs, nameNode } = await withNameNode(yes);
    await expect(hdfs.remove(path)).rejects.toMatchObject(failure('InvalidInput'));
    await expect(hdfs.rename('/a', path)).rejects.toMatchObject(failure('InvalidInput'));
    expect(nameNode.requests).toEqual([]);
  });
});

describe('listings', () => {
  test('each page starts after the last name of the one before', async () => {
    const pages = inTurn(page(['a', 'b +%'], 3), page(['c', 'é'], 1), page(['ü'], 0));
    const { hdfs, nameNode } = await withNameNode(pages);
    expect((await hdfs.list('/d')).map(({ name }) => name)).toEqual(['a', 'b +%', 'c', 'é', 'ü']);
    expect(nameNode.requests.map(({ query }) => query.startafter)).toEqual([
      undefined,
      'b +%',
      'é',
    ]);
  });

  test('a failure on a later page fails the whole listing', async () => {
    const { hdfs } = await withNameNode(inTurn(page(['a'], 1), notFound));
    await expect(hdfs.list('/d')).rejects.toMatchObject(failure('NotFound'));
  });

  test.each([
    ['repeats a page', [page(['a'], 1)]],
    ['sends an empty page', [page([], 1)]],
    ['goes round in a circle', [...'ababab'].map((name) => page([name], 1)).concat(notFound)],
  ])('a server that %s is not followed for ever', async (_, pages) => {
    const { hdfs } = await withNameNode(inTurn(...pages));
    await expect(hdfs.list('/d')).rejects.toMatchObject(failure('Rejected', 'without advancing'));
  });
});

describe('file bytes', () => {
  test('a range is asked for, and comes as an async iterable', async () => {
    const { hdfs, dataNode } = await withDataNode(answer(200, DATA));
    const chunks: Buffer[] = [];
    for await (const chunk of hdfs.stream('/a', 2 ** 32, 5)) chunks.push(chunk);
    expect(Buffer.concat(chunks)).toEqual(DATA);
    expect(dataNode.requests[0]!.query).toMatchObject({ offset: '4294967296', length: '5' });
  });

  test.each<[string, Handler, string]>([
    ['too few bytes', answer(200, 'hel'), 'SourceChanged'],
    ['too many bytes', answer(200, 'hello!'), 'Rejected'],
    ['a body cut short', (response) => response.write('', () => response.destroy()), 'Unavailable'],
    ['no length', ({ socket }) => socket!.end('HTTP/1.1 200 OK\r\n\r\nhello'), 'Rejected'],
  ])('a read that gets %s fails', async (_, handle, code) => {
    const { hdfs } = await withDataNode(handle);
    await expect(hdfs.read('/a', 0, 5)).rejects.toMatchObject(failure(code));
  });

  test("the NameNode's loose escaping does not reach the DataNode", async () => {
    const dataNode = await mockWebHdfs(answer(200, DATA));
    const location = `http://${dataNode.address}/webhdfs/v1/a+b;c?op=OPEN`;
    const { hdfs } = await withNameNode((response) => response.writeHead(307, { location }).end());
    await hdfs.readFile('/a+b;c');
    expect(dataNode.requests[0]!.target).toBe('/webhdfs/v1/a%2Bb%3Bc?op=OPEN');
  });

  test('leaving a stream closes its connection', async () => {
    const { hdfs, dataNode } = await withDataNode((response) => response.write('he'));
    for await (const chunk of hdfs.stream('/a', 0, 5)) if (chunk.length > 0) break;
    await until(() => expect(dataNode.sockets.size).toBe(0));
  });

  test.each([
    ['refuses', remoteException(403, 'DSQuotaExceededException'), 'QuotaExceeded'],
    ['accepts', answer(201), 'Rejected'],
  ])('an upload that the DataNode %s before its end fails', async (_, handle, code) => {
    const { hdfs } = await withDataNode(handle);
    const sink = await hdfs.create('/a', 0o644);
    const writeForEver = async (): Promise<never> => {
      for (;;) {
        await sink.write([DATA]);
        await new Promise(setImmediate);
      }
    };
    await expect(writeForEver()).rejects.toMatchObject(failure(code));
    await expect(sink.close()).rejects.toMatchObject(failure(code));
  });

  // Other systems may discard what came before a reset.
  test.runIf(process.platform === 'linux').each([
    [
      'keeps its refusal',
      'QuotaExceeded',
      '{"RemoteException":{"exception":"DSQuotaExceededException"}}',
    ],
    ['without a word has broken off', 'Unavailable', ''],
  ])('a DataNode that hangs up on a write %s', async (_, code, body) => {
    const { hdfs, dataNode } = await withDataNode(silence);
    const sink = await hdfs.create('/a', 0o644);
    await sink.write([DATA]);
    await until(() => expect(dataNode.requests).toHaveLength(1));
    // All in one turn, so that the client writes before it can read.
    const { socket } = dataNode.requests[0]!.incoming;
    if (body) socket.write(`HTTP/1.1 403 No\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
    socket.resetAndDestroy();
    await expect(sink.write([DATA])).rejects.toMatchObject(failure(code));
  });
});

describe('deadlines', () => {
  const late = failure('Unavailable', 'did not answer within');

  test('a NameNode that trickles its answer does not extend one', async () => {
    const { hdfs } = await withNameNode((response) => {
      const trickle = setInterval(() => response.write(' '), 10);
      response.on('close', () => clearInterval(trickle));
    }, SHORT_MS);
    await expect(hdfs.stat('/a')).rejects.toMatchObject(late);
  });

  test('a download that stalls fails', async () => {
    const { hdfs } = await withDataNode(
      inTurn((response) => response.write('he'), silence),
      SHORT_MS,
    );
    await expect(hdfs.read('/a', 0, 5)).rejects.toMatchObject(late);
  });

  test('an upload that is never acknowledged fails', async () => {
    const { hdfs } = await withDataNode(afterBody(silence), SHORT_MS);
    await expect(hdfs.writeFile('/a', DATA, 0o644)).rejects.toMatchObject(late);
  });

  test("the caller's own slowness does not count", async () => {
    const received: Buffer[] = [];
    const { hdfs } = await withDataNode(afterBody(answer(201), received));
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const sink = await hdfs.create('/a', 0o644);
    await sink.write([DATA]);
    vi.advanceTimersByTime(3_600_000);
    await sink.write([DATA]);
    await sink.close();
    expect(Buffer.concat(received).toString()).toBe('hellohello');
  });
});

describe('aborting', () => {
  const reason = new Error('stop');

  test('a call that is already aborted sends nothing', async () => {
    const { hdfs, nameNode } = await withNameNode(yes);
    await expect(hdfs.remove('/a', AbortSignal.abort(reason))).rejects.toBe(reason);
    expect(nameNode.accepted()).toBe(0);
  });

  test('one signal ends many calls, sent or queued, and no other NameNode is tried', async () => {
    const nameNodes = [await mockWebHdfs(silence), await mockWebHdfs(found)] as const;
    const hdfs = connect([...nameNodes]);
    const controller = new AbortController();
    const calls = Array.from({ length: 50 }, () => hdfs.stat('/a', controller.signal));
    await until(() => expect(nameNodes[0].requests).toHaveLength(32));
    controller.abort(reason);
    expect(await Promise.allSettled(calls)).toEqual(Array(50).fill({ status: 'rejected', reason }));
    await until(() => expect(nameNodes[0].sockets.size).toBe(0));
    expect(nameNodes[1].accepted()).toBe(0);
  });

  test.each([
    ['download', (hdfs: Hdfs, signal: AbortSignal) => hdfs.read('/a', 0, 5, signal)],
    ['upload', (hdfs: Hdfs, signal: AbortSignal) => hdfs.writeFile('/a', DATA, 0o644, signal)],
  ])('an aborted %s drops its connection', async (_, transfer) => {
    const controller = new AbortController();
    const { hdfs, dataNode } = await withDataNode(afterBody(() => controller.abort(reason)));
    await expect(transfer(hdfs, controller.signal)).rejects.toBe(reason);
    await until(() => expect(dataNode.sockets.size).toBe(0));
  });

  test('an abandoned upload never looks complete to the DataNode', async () => {
    const { hdfs, dataNode } = await withDataNode((_, { incoming }) => incoming.resume());
    const sink = await hdfs.create('/a', 0o644);
    await sink.write([DATA]);
    await until(() => expect(dataNode.requests).toHaveLength(1));
    sink.abort();
    await until(() => expect(dataNode.sockets.size).toBe(0));
    expect(dataNode.requests[0]!.incoming.complete).toBe(false);
  });

  test('closing the client fails calls in flight and later ones', async () => {
    const { hdfs } = await withNameNode(() => hdfs.close());
    await expect(hdfs.stat('/a')).rejects.toMatchObject(failure('Unavailable', 'was closed'));
    await expect(hdfs.stat('/a')).rejects.toMatchObject(failure('Unavailable', 'was closed'));
  });
});
