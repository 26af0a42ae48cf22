import { describe, expect, onTestFinished, test } from 'vitest';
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
  redirectTo,
  remoteException,
  reset,
  silence,
} from '../../support/mock-hdfs';
import { refusingPort, silentServer } from '../../support/mock-server';

const TIMEOUT_MS = 3_000;
const DATA = Buffer.from('0123456789');
const brokenPipe = remoteException(403, 'IOException', 'Broken pipe');

/** Serves the range that is asked for, or else sends `sentBytes` of it and then does `fault`. */
function serving(sentBytes = Infinity, fault = silence): Handler {
  return (response, request) => {
    const { offset = 0, length = DATA.length } = request.query;
    const bytes = DATA.subarray(+offset, +offset + +length);
    response.writeHead(200, { 'content-length': bytes.length });
    if (sentBytes >= bytes.length) response.end(bytes);
    else response.write(bytes.subarray(0, sentBytes), () => fault(response, request));
  };
}

const hangUp: Handler = (response) => response.socket!.end();

function connect(options): Hdfs {
  const hdfs = new Hdfs({ nameNodes: [], user: 'ann', timeoutMs: TIMEOUT_MS, ...options });
  onTestFinished(() => hdfs.close());
  return hdfs;
}

/** Its NameNode names the DataNodes in rotation, as one does that cannot tell them apart. */
async function clusterOf(dataNodes: { address: string }[], otherwise = notFound) {
  let turn = 0;
  const nameNode = await mockWebHdfs((response, request) =>
    ['OPEN', 'CREATE'].includes(request.op)
      ? redirectTo(dataNodes[turn++ % dataNodes.length]!)(response, request)
      : otherwise(response, request),
  );
  return { nameNode, hdfs: connect({ nameNodes: [nameNode] }) };
}

describe.each([
  ['dead', refusingPort, 'cannot be reached (ECONNREFUSED)'],
  ['frozen', silentServer, 'did not answer within'],
])('a %s DataNode', (_, start, words) => {
  test('is passed over by every kind of transfer, and excluded by its IP address', async () => {
    const [bad, received] = [await start(), []];
    const good = await mockWebHdfs((response, request) =>
      (request.op === 'OPEN' ? serving() : afterBody(answer(201), received))(response, request),
    );
    const { hdfs, nameNode } = await clusterOf([bad, good]);

    expect(await hdfs.readFile('/a')).toEqual(DATA);
    expect(await hdfs.read('/a', 2, 3)).toEqual(DATA.subarray(2, 5));
    await hdfs.writeFile('/b', DATA, 0o644);
    const sink = await hdfs.create('/c', 0o644);
    await sink.write([DATA]);
    await sink.close();

    expect(Buffer.concat(received)).toEqual(Buffer.concat([DATA, DATA]));
    expect(nameNode.requests.at(-1)!.query.excludedatanodes).toContain(bad.host);
    expect(hdfs.serverFaults).toContainEqual(expect.stringContaining(`${bad.address} ${words}`));
  });

  test("that is the only one is named, in place of the NameNode's complaint", async () => {
    const bad = await start();
    const noneLeft = remoteException(403, 'IOException', 'No active nodes contain this block');
    const nameNode = await mockWebHdfs((response, request) =>
      (request.query.excludedatanodes ? noneLeft : redirectTo(bad))(response, request),
    );
    await expect(connect({ nameNodes: [nameNode] }).readFile('/a')).rejects.toMatchObject({
      code: 'Unavailable',
      message: expect.stringContaining(`/a: DataNode ${bad.address} ${words}`),
    });
  });

  test("is named when another one's pipeline fails", async () => {
    const bad = await start();
    const { hdfs } = await clusterOf([bad, await mockWebHdfs(afterBody(brokenPipe))]);
    await expect(hdfs.writeFile('/a', DATA, 0o644)).rejects.toMatchObject({
      code: 'Unavailable',
      message: expect.stringContaining(`likely cause is that DataNode ${bad.address} ${words}`),
    });
  });
});

test('a frozen DataNode is sent one ping, and nothing that it could carry out on waking', async () => {
  const frozen = await silentServer();
  const { hdfs } = await clusterOf([frozen, await mockWebHdfs(afterBody(answer(201)))]);
  const paths = ['/a', '/b', '/c', '/d'];
  await Promise.all(paths.map((path) => hdfs.writeFile(path, DATA, 0o644)));
  await hdfs.writeFile('/e', DATA, 0o644);
  expect(frozen.accepted()).toBe(1);
  expect([...frozen.sockets][0]!.bytesRead).toBeLessThan(80);
});

describe('a read', () => {
  test.each([
    ['breaks off', hangUp],
    ['stalls', silence],
  ])('that %s goes on elsewhere from the next byte', async (_, fault) => {
    const nodes = [await mockWebHdfs(serving(3, fault)), await mockWebHdfs(serving())];
    const { hdfs } = await clusterOf(nodes);
    expect(await hdfs.read('/a', 1, 8)).toEqual(DATA.subarray(1, 9));
    expect(nodes[1]!.requests.at(-1)!.query).toMatchObject({ offset: '4', length: '5' });
  });

  test('goes on for as long as it advances, even on the only DataNode', async () => {
    const { hdfs } = await clusterOf([await mockWebHdfs(serving(2, hangUp))]);
    expect(await hdfs.read('/a', 0, 10)).toEqual(DATA);
  });

  test('of a whole file starts again', async () => {
    const { hdfs } = await clusterOf([await mockWebHdfs(inTurn(serving(3, hangUp), serving()))]);
    expect(await hdfs.readFile('/a')).toEqual(DATA);
  });

  test('goes on through another gateway', async () => {
    const found = json({ FileStatus: fileStatus() });
    const gateways = [
      await mockWebHdfs(inTurn(serving(3, hangUp), reset)),
      await mockWebHdfs(inTurn(found, serving())),
    ];
    expect(await connect({ gateways }).read('/a', 0, 10)).toEqual(DATA);
  });
});

describe('a small file', () => {
  test.each([
    ['a broken pipeline', brokenPipe],
    ['a reset', reset],
  ])('is written again after %s, once the half-made one is removed', async (_, fault) => {
    let exists = false;
    const received: Buffer[] = [];
    const creating =
      (handle: Handler): Handler =>
      (response, request) => {
        (exists ? remoteException(403, 'FileAlreadyExistsException') : handle)(response, request);
        exists = true;
      };
    const nodes = [afterBody(fault), afterBody(answer(201), received)].map(creating);
    const { hdfs } = await clusterOf(
      await Promise.all(nodes.map(mockWebHdfs)),
      (response, request) => {
        const status = exists ? json({ FileStatus: fileStatus() }) : notFound;
        (request.op === 'DELETE' ? json({ boolean: exists }) : status)(response, request);
        if (request.op === 'DELETE') exists = false;
      },
    );
    await hdfs.writeFile('/a', DATA, 0o644);
    expect(Buffer.concat(received)).toEqual(DATA);
  });

  test('that was there before is never removed', async () => {
    const found = json({ FileStatus: fileStatus() });
    const { hdfs, nameNode } = await clusterOf([await mockWebHdfs(reset)], found);
    await expect(hdfs.writeFile('/a', DATA, 0o644)).rejects.toMatchObject({
      code: 'AlreadyExists',
    });
    expect(nameNode.requests.map(({ op }) => op)).toEqual(['GETFILESTATUS']);
  });

  test.each([
    ['IOException', 'Unable to create new block.', 'Unavailable', 3],
    ['ClosedChannelException', '', 'Unavailable', 3],
    ['AccessControlException', 'Permission denied: user=ann', 'PermissionDenied', 1],
    ['IOException', "User:hdfs not allowed to do 'DECRYPT_EEK' on 'key'", 'PermissionDenied', 1],
    ['DSQuotaExceededException', 'over', 'QuotaExceeded', 1],
    ['IOException', 'The DiskSpace quota of /d is exceeded: quota = 1 B', 'QuotaExceeded', 1],
  ])('refused with %s, %s, is %s after %i tries', async (exception, message, code, tries) => {
    const node = await mockWebHdfs(afterBody(remoteException(403, exception, message)));
    const { hdfs } = await clusterOf([node]);
    await expect(hdfs.writeFile('/a', DATA, 0o644)).rejects.toMatchObject({ code });
    expect(node.requests).toHaveLength(tries);
  });
});
