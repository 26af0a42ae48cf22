import { once } from 'node:events';
import net from 'node:net';
import { onTestFinished } from 'vitest';
import { LOOPBACK } from '../../lib/loopback-ports';

export interface Listening {
  host: string;
  port: number;
  /** host:port */
  address: string;
  /** The connections that are open now. */
  sockets: Set<net.Socket>;
  /** How many connections there have been. */
  accepted(): number;
}

/** Serves on a free loopback port until the test ends. */
export async function listen(server: net.Server): Promise<Listening> {
  const sockets = new Set<net.Socket>();
  let accepted = 0;
  server.on('connection', (socket) => {
    accepted++;
    sockets.add(socket);
    socket.setNoDelay();
    // Clients under test hang up rudely.
    socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address() as net.AddressInfo;
  return {
    host: LOOPBACK,
    port,
    address: `${LOOPBACK}:${port}`,
    sockets,
    accepted: () => accepted,
  };
}

/** Takes connections and their bytes, and says nothing. */
export function silentServer(): Promise<Listening> {
  return listen(net.createServer((socket) => socket.resume()));
}

/** A port that refuses connections. An outgoing connection holds it, so nobody else can take it. */
export async function refusingPort(): Promise<Pick<Listening, 'host' | 'port' | 'address'>> {
  const { host, port: peerPort } = await silentServer();
  const holder = net.connect({ host, port: peerPort, localAddress: host });
  await once(holder, 'connect');
  onTestFinished(() => void holder.destroy());
  const port = holder.localPort!;
  return { host, port, address: `${host}:${port}` };
}

/** The bytes with their length in front, as both HBase and ZooKeeper frame them. */
export function framed(...parts: Uint8Array[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([int32(body.length), body]);
}

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** Calls back with each frame that follows the first `skipBytes`. */
export function onFrames(
  socket: net.Socket,
  skipBytes: number,
  take: (body: Buffer) => void,
): void {
  let held = Buffer.alloc(0);
  let start = skipBytes;
  socket.on('data', (chunk: Buffer) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= start + 4) {
      const end = start + 4 + held.readInt32BE(start);
      if (held.length < end) return;
      const body = held.subarray(start + 4, end);
      held = held.subarray(end);
      start = 0;
      take(body);
    }
  });
}
