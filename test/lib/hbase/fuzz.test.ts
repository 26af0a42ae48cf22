// Damaged bytes go to the parsers only: an address that comes out of them is never dialled.
import net from 'node:net';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BulkLoadError } from '../../../lib/errors';
import { toError } from '../../../lib/hbase/rpc/exceptions';
import { decodeZnode, FrameSplitter } from '../../../lib/hbase/rpc/frames';
import { type Messages, type Method, METHODS } from '../../../lib/hbase/rpc/messages';
import { parseRow } from '../../../lib/hbase/meta';
import { toChain } from '../../../lib/hbase/regions';
import { Rpc } from '../../../lib/hbase/rpc/rpc';
import { familiesOf, toSchema } from '../../../lib/hbase/schema';
import { readZnode } from '../../../lib/hbase/zookeeper';
import {
  exceptionFrame,
  marked,
  metaRow,
  mockHBase,
  responseFrame,
  znode,
} from '../../support/mock-hbase';
import { listen } from '../../support/mock-server';
import { handshake, replyFrame } from '../../support/mock-zookeeper';

const SEED = 7_301_955;
/** Every sample is under 1 kB, so anything near this came from a length that was believed. */
const MAX_ALLOCATION_BYTES = 2 * 1024 * 1024;
const { signal } = new AbortController();

const OPEN = { state: 'OPEN', server: 'rs.test:16020' };
const SERVER = { server: { host: 'rs.test', port: 16020 } };
const SCAN = responseFrame(0, 'Scan', {
  scannerId: 77,
  results: [metaRow('a', { endKey: '80ff' }, OPEN), metaRow('b', { startKey: '80ff' }, OPEN)],
});
const SCHEMA = toSchema('ns:t', [{ name: 'f', settings: { COMPRESSION: 'GZ' } }]);

const splice = fc.record({
  at: fc.noBias(fc.nat()),
  removed: fc.oneof(fc.nat(4), fc.constant(Infinity)),
  inserted: fc.oneof(
    fc.uint8Array({ maxLength: 4 }).map((bytes) => [...bytes]),
    // Extreme lengths, as fixed integers and as varints, and nested groups.
    fc.constantFrom(
      [0x7f, 0xff, 0xff, 0xff],
      [0xff, 0xff, 0xff, 0xff],
      [0xff, 0xff, 0xff, 0xff, 0x07],
      Array<number>(11).fill(0xff),
      Array<number>(200).fill(0x7b),
    ),
  ),
  inPlace: fc.boolean(),
});
type Mutation = (sample: Buffer) => Buffer;

function mutations(numRuns: number): Mutation[] {
  return fc.sample(fc.array(splice, { minLength: 1, maxLength: 3 }), { seed: SEED, numRuns }).map(
    (splices) => (sample) =>
      splices.reduce((bytes, { at, removed, inserted, inPlace }) => {
        const start = at % (bytes.length + 1);
        const rest = bytes.subarray(start + (inPlace ? inserted.length : removed));
        return Buffer.concat([bytes.subarray(0, start), Buffer.from(inserted), rest]);
      }, sample),
  );
}

/** Both outcomes must occur, or the mutations are too gentle or too harsh to show anything. */
async function fuzz(numRuns: number, attempt: (mutate: Mutation) => unknown): Promise<void> {
  const allocators = (['alloc', 'allocUnsafe'] as const).map((name) => vi.spyOn(Buffer, name));
  onTestFinished(() => allocators.forEach((spy) => spy.mockRestore()));
  const outcomes = new Set<string>();
  for (const [run, mutate] of mutations(numRuns).entries()) {
    try {
      await attempt(mutate);
      outcomes.add('read');
    } catch (error) {
      expect(error, `run ${run}`).toBeInstanceOf(BulkLoadError);
      outcomes.add('refused');
    }
    const sizes = allocators.flatMap((spy) => spy.mock.calls.splice(0).map(([size]) => size));
    expect(Math.max(...sizes), `run ${run}`).toBeLessThan(MAX_ALLOCATION_BYTES);
  }
  expect([...outcomes].sort()).toEqual(['read', 'refused']);
}

function regionsIn({ results }: Pick<Messages['ScanResponse'], 'results'>): unknown {
  return toChain(results.flatMap(parseRow));
}

describe(`mutations from seed ${SEED} give a result or a BulkLoadError`, () => {
  test.each<[Method, Buffer, (response: never) => unknown]>([
    ['Scan', SCAN, regionsIn],
    [
      'GetTableDescriptors',
      responseFrame(0, 'GetTableDescriptors', { schemas: [SCHEMA] }),
      ({ schemas }: Messages['GetTableDescriptorsResponse']) => schemas.flatMap(familiesOf),
    ],
    [
      'GetMetaRegionLocations',
      responseFrame(0, 'GetMetaRegionLocations', { locations: [SERVER] }),
      Object,
    ],
    [
      'Get',
      exceptionFrame(0, { className: 'a.BException', stackTrace: 'a.BException: c\n' }),
      Object,
    ],
  ])('in a reply to %s', (method, sample, use) =>
    fuzz(3_000, (mutate) => {
      for (const frame of new FrameSplitter('server').push(mutate(sample))) {
        const { exception } = frame.next('ResponseHeader');
        if (exception) toError('server', exception);
        else use(frame.next(METHODS[method][2]) as never);
      }
    }),
  );

  test('in a row of hbase:meta', () => {
    const info = marked('RegionInfo', { startKey: Buffer.of(), offline: false, replicaId: 0 });
    return fuzz(3_000, (mutate) =>
      regionsIn({ results: [metaRow('a', {}, { ...OPEN, regioninfo: mutate(info) })] }),
    );
  });

  test.each([
    ['ServerNode', SERVER],
    ['ClusterIdNode', { clusterId: 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6' }],
  ] as const)('in a %s of ZooKeeper', (name, message) =>
    fuzz(3_000, (mutate) => decodeZnode('node', name, mutate(znode(name, message)))),
  );

  test('on a connection to HBase', async () => {
    let reply: Buffer = SCAN;
    const { address } = await mockHBase(({ socket }) => socket.end(reply));
    await fuzz(300, async (mutate) => {
      reply = mutate(SCAN);
      const rpc = new Rpc({ user: 'ann' }, 600_000);
      const scanning = rpc.call(address, 'Scan', { numberOfRows: 1 }, signal);
      regionsIn(await scanning.finally(() => rpc.close()));
    });
  });

  test('on a connection to ZooKeeper', async () => {
    const sample = Buffer.concat([handshake(), replyFrame(0, znode('ServerNode', SERVER))]);
    let reply: Buffer = sample;
    const server = net.createServer((socket) => socket.once('data', () => socket.end(reply)));
    const { address } = await listen(server);
    await fuzz(500, (mutate) => {
      reply = mutate(sample);
      return readZnode(address, '/node', signal);
    });
  });
});
