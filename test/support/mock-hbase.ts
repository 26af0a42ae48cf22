import net from 'node:net';
import { Reader, Writer } from 'protobufjs';
import { messageType, type Messages, type Method, METHODS } from '../../lib/hbase/rpc/messages';
import { framed, int32, listen, type Listening, onFrames } from './mock-server';

const PREAMBLE_BYTES = 6;

export interface RpcCall {
  header: Messages['RequestHeader'];
  method: Method;
  greeting: Messages['ConnectionHeader'];
  request: Record<string, unknown>;
  socket: net.Socket;
  reply(response?: object): void;
  fail(className: string, fields?: object): void;
}

export interface MockHBase extends Listening {
  calls: RpcCall[];
}

/** A Master or RegionServer that does whatever the handler does. By default it never answers. */
export async function mockHBase(handle?: (call: RpcCall) => unknown): Promise<MockHBase> {
  const calls: RpcCall[] = [];
  const server = net.createServer((socket) => {
    let greeting: RpcCall['greeting'] | undefined;
    onFrames(socket, PREAMBLE_BYTES, (body) => {
      if (!greeting) {
        greeting = decode('ConnectionHeader', body);
        return;
      }
      const call = toCall(socket, greeting, Reader.create(body));
      calls.push(call);
      handle?.(call);
    });
  });
  return { ...(await listen(server)), calls };
}

function toCall(socket: net.Socket, greeting: RpcCall['greeting'], reader: Reader): RpcCall {
  const header = decode('RequestHeader', reader.bytes());
  const method = header.methodName as Method;
  return {
    header,
    method,
    greeting,
    socket,
    request: { ...decode(METHODS[method][1], reader.bytes()) },
    reply: (response = {}) => socket.write(responseFrame(header.callId, method, response)),
    fail: (className, fields) =>
      socket.write(exceptionFrame(header.callId, { className, ...fields })),
  };
}

export function responseFrame(callId: number, method: Method, response: object): Buffer {
  return delimited(encode('ResponseHeader', { callId }), encode(METHODS[method][2], response));
}

export function exceptionFrame(callId: number, exception: object): Buffer {
  return delimited(encode('ResponseHeader', { callId, exception }));
}

/** A region's row in hbase:meta. Its encoded name is `id`, padded to 32 characters. */
export function metaRow(
  id: string,
  info: { startKey?: string; endKey?: string; offline?: boolean; split?: boolean },
  columns: Record<string, string | Buffer> = {},
): Messages['ScanResponse']['results'][number] {
  const [startKey, endKey] = [info.startKey, info.endKey].map((hex) =>
    Buffer.from(hex ?? '', 'hex'),
  );
  const row = Buffer.from(`t,${info.startKey ?? ''},1.${id.padEnd(32, '0')}.`);
  const values = { regioninfo: marked('RegionInfo', { ...info, startKey, endKey }), ...columns };
  const cells = Object.entries(values).map(([qualifier, value]) => ({
    row,
    family: Buffer.from('info'),
    qualifier: Buffer.from(qualifier),
    value: Buffer.from(value),
  }));
  return { cells, exists: false };
}

export function marked(name: keyof Messages, message: object): Buffer {
  return Buffer.concat([Buffer.from('PBUF'), encode(name, message)]);
}

export function znode(name: keyof Messages, message: object): Buffer {
  const writer = Buffer.from('master:16000');
  return Buffer.concat([Buffer.of(0xff), int32(writer.length), writer, marked(name, message)]);
}

function delimited(...messages: Uint8Array[]): Buffer {
  return framed(messages.reduce((writer, bytes) => writer.bytes(bytes), Writer.create()).finish());
}

function encode(name: keyof Messages, message: object): Uint8Array {
  return messageType(name).encode(message).finish();
}

function decode<N extends keyof Messages>(name: N, bytes: Uint8Array): Messages[N] {
  return messageType(name).decode(bytes) as unknown as Messages[N];
}
