import type { Socket } from 'node:net';
import { createClient, Exception, type Client } from 'node-zookeeper-client';
import { onAbort } from '../abort';
import { Deadline } from '../deadline';
import { BulkLoadError, messageOf } from '../errors';
import { splitAddress } from './rpc/address';

const DEADLINE_MS = 12_000;
const CLOSE_TIMEOUT_MS = 1_000;
/** ZooKeeper's own default limit. HBase's znodes have about a hundred bytes. */
const MAX_FRAME_BYTES = 1024 * 1024;
/** Where both a handshake and a znode's data state the length of the bytes that follow. */
const INNER_LENGTH_OFFSET = 20;

/** The library's private half. Its public one never reports a member that is dead or garbled. */
interface Manager {
  socket?: Socket;
  connectTimeoutHandler?: NodeJS.Timeout;
  findNextServer(dial: (server: object | undefined) => void): void;
  onSocketData(chunk: Buffer): void;
}

/**
 * Reads one znode; `undefined` if it does not exist. Every member is asked at once, because the
 * library would wait for ever on one that takes connections and says nothing.
 */
export async function readZnode(
  quorum: string,
  znode: string,
  signal: AbortSignal,
): Promise<Buffer | undefined> {
  signal.throwIfAborted();
  const sessions = quorum.split(',').map((member) => new Session(member));
  const giveUp = (reason: string): void => sessions.forEach((session) => session.fail(reason));
  const deadline = new Deadline(DEADLINE_MS, () => giveUp(`no answer within ${DEADLINE_MS} ms`));
  const stopListening = onAbort(signal, () => giveUp('aborted'));
  try {
    return await Promise.any(sessions.map((session) => session.read(znode)));
  } catch (cause) {
    signal.throwIfAborted();
    throw new BulkLoadError('Unavailable', {
      subject: `ZooKeeper ${quorum}`,
      reason: [...new Set((cause as AggregateError).errors.map(messageOf))].join('; '),
      remedy: 'Check hbase.zookeeper.quorum, and that ZooKeeper can be reached from here.',
      cause,
    });
  } finally {
    deadline.cancel();
    stopListening();
    for (const session of sessions) session.close();
  }
}

/** One connection to one member, never renewed. */
class Session {
  private readonly client: Client;
  private readonly manager: Manager;
  private reject: ((error: Error) => void) | undefined;
  private established = false;

  constructor(member: string) {
    this.client = createClient(member, { sessionTimeout: DEADLINE_MS });
    this.manager = (this.client as unknown as { connectionManager: Manager }).connectionManager;
    this.manager.findNextServer = (dial) => {
      if (!this.manager.socket) dial(splitAddress(member));
    };
    const parse = inCheckedFrames(this.manager.onSocketData.bind(this.manager));
    // The library throws from its socket's listener, which would end the process.
    this.manager.onSocketData = (chunk) => {
      try {
        parse(chunk);
      } catch (error) {
        this.fail(`its answer is not ZooKeeper's protocol (${messageOf(error)})`);
        this.manager.socket?.destroy();
      }
    };
  }

  read(znode: string): Promise<Buffer | undefined> {
    return new Promise((resolve, reject) => {
      this.reject = reject;
      this.client.getData(znode, (error, data) => {
        if (!error) resolve(data);
        else if ('code' in error && error.code === Exception.NO_NODE) resolve(undefined);
        else this.fail(`cannot read ${znode} (${error.name})`);
      });
      this.client.once('connected', () => (this.established = true));
      this.client.connect();
      // The library's own deadline would be spent by a stall of this process.
      clearTimeout(this.manager.connectTimeoutHandler);
      this.manager.socket
        ?.on('error', (error: NodeJS.ErrnoException) => this.fail(error.code ?? error.message))
        .on('close', () => this.fail('the connection was closed'));
    });
  }

  fail(reason: string): void {
    this.reject?.(new Error(reason));
  }

  close(): void {
    const { socket } = this.manager;
    if (!this.established || !socket?.writable) {
      socket?.destroy();
      return;
    }
    this.client.close();
    // Closing only sends a request, so the socket to a silent server would stay open for ever.
    socket.setTimeout(CLOSE_TIMEOUT_MS, () => socket.destroy()).unref();
  }
}

/** The library allocates whatever length it is told, and pads short data with zeros. */
function inCheckedFrames(parse: (frame: Buffer) => void): (chunk: Buffer) => void {
  let held = Buffer.alloc(0);
  return (chunk) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 4) {
      const sizeBytes = 4 + held.readUInt32BE();
      if (sizeBytes > MAX_FRAME_BYTES) throw new Error(`a frame of ${sizeBytes} bytes`);
      if (held.length < sizeBytes) return;
      const roomBytes = sizeBytes - INNER_LENGTH_OFFSET - 4;
      if (roomBytes >= 0 && held.readInt32BE(INNER_LENGTH_OFFSET) > roomBytes) {
        throw new Error('data longer than its frame');
      }
      parse(held.subarray(0, sizeBytes));
      held = held.subarray(sizeBytes);
    }
  };
}
