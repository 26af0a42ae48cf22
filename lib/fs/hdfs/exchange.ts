import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { onAbort } from '../../abort';
import { Deadline } from '../../deadline';
import type { Tls } from '../../settings';
import { ConnectionError, malformed, serverOf, type Purpose, type Reply } from './failures';

export interface Request {
  purpose: Purpose;
  method: string;
  /** Escaped path and query. */
  target: string;
  headers?: http.OutgoingHttpHeaders;
  signal: AbortSignal | undefined;
  /** In place of the transport's. */
  timeoutMs?: number;
  /** Called, perhaps again, when the exchange is over. */
  onEnd?: () => void;
}

/** What carries a request, and for how long. `tls` is for a server that uses it. */
interface Route {
  agent: http.Agent;
  tls?: Tls;
  timeoutMs: number;
  /** Whether the timeout applies to each wait for the server, not to the whole exchange. */
  idle: boolean;
}

/** Lets the server go on sending while the reader works on what it has. */
const READ_AHEAD_BYTES = 256 * 1024;
/** A page of a listing is about 300 kB by default. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

/** One HTTP request and its response. Its owner awaits one thing at a time, then disposes of it. */
export class Exchange {
  private readonly request: http.ClientRequest;
  private readonly purpose: Purpose;
  private readonly deadline: Deadline;
  private readonly stopListening: () => void;
  private response: http.IncomingMessage | undefined;
  private readonly chunks: Buffer[] = [];
  private queuedBytes = 0;
  private connected = false;
  private ended = false;
  private failure: { error: unknown } | undefined;
  private waiter: (() => void) | undefined;

  constructor(
    { purpose, method, target, headers, signal }: Request,
    private readonly route: Route,
    private readonly onDispose: () => void,
  ) {
    signal?.throwIfAborted();
    this.purpose = purpose;
    const { host, port, tls, basePath = '' } = purpose.address;
    const options = { host, port, method, path: basePath + target, headers, agent: route.agent };
    this.request = tls
      ? https.request({ ...route.tls?.options, ...options })
      : http.request(options);
    this.request.on('socket', (socket) => {
      const connect = (): void => {
        this.connected = !socket.destroyed;
        this.wake();
      };
      if (socket.connecting) socket.once(tls ? 'secureConnect' : 'connect', connect);
      else connect();
    });
    this.request.on('response', (response) => this.receive(response));
    this.request.on('error', (error) => this.lose(error));
    this.deadline = new Deadline(route.timeoutMs, () => this.expire());
    this.stopListening = onAbort(signal, () => this.fail(signal?.reason));
  }

  /**
   * For an upload, whose socket is its own. A DataNode that refuses one answers and hangs up, and
   * Node would discard the unread answer as soon as a write failed.
   */
  outlastHangUp(): void {
    this.request.once('socket', leaveHangUpToReader);
  }

  /** Whether the response has begun. */
  get answered(): boolean {
    return this.response !== undefined;
  }

  /** Resolves when the server has taken the connection. Until a write, nothing is sent on it. */
  connection(): Promise<void> {
    return this.until(() => this.connected);
  }

  /** Resolves when the system has taken the chunks, or when the server answers instead. */
  async write(chunks: Buffer[]): Promise<void> {
    let pending = chunks.length;
    const written = (error?: Error | null): void => {
      if (!error && --pending === 0) this.wake();
    };
    if (!this.failure && !this.response) {
      this.request.cork();
      for (const chunk of chunks) this.request.write(chunk, written);
      this.request.uncork();
    }
    await this.until(() => pending === 0 || this.answered);
  }

  /** Ends the request and waits for the head of the response. */
  async finish(): Promise<http.IncomingMessage> {
    if (!this.failure && !this.response) this.request.end();
    await this.until(() => this.answered);
    return this.response!;
  }

  /** The next part of the body; `undefined` after the last. A body cut short is an error. */
  async next(): Promise<Buffer | undefined> {
    await this.until(() => this.chunks.length > 0 || this.ended);
    const chunk = this.chunks.shift();
    this.queuedBytes -= chunk?.length ?? 0;
    if (this.queuedBytes < READ_AHEAD_BYTES / 2) this.response?.resume();
    return chunk;
  }

  /** Ends the request and reads the whole response as text. */
  async reply(): Promise<Reply> {
    const { statusCode = 0, headers } = await this.finish();
    const parts: Buffer[] = [];
    let sizeBytes = 0;
    for (let part = await this.next(); part; part = await this.next()) {
      sizeBytes += part.length;
      if (sizeBytes > MAX_REPLY_BYTES) throw malformed(this.purpose, 'sent an oversized reply');
      parts.push(part);
    }
    return { status: statusCode, headers, text: Buffer.concat(parts).toString() };
  }

  /** Ends the exchange. The present wait and every later one reject with `error`. */
  fail(error: unknown): void {
    this.failure ??= { error };
    this.dispose();
    this.wake();
  }

  /** Closes the connection, unless the exchange is complete and another can use it. */
  dispose(): void {
    this.deadline.cancel();
    this.stopListening();
    if (!this.ended || !this.request.writableEnded) this.request.destroy();
    this.onDispose();
  }

  private async until(ready: () => boolean): Promise<void> {
    while (!this.failure && !ready()) {
      if (this.route.idle) this.deadline.restart();
      await new Promise<void>((resolve) => (this.waiter = resolve));
    }
    if (this.failure) throw this.failure.error;
  }

  private wake(): void {
    this.waiter?.();
    this.waiter = undefined;
  }

  private receive(response: http.IncomingMessage): void {
    this.response = response;
    response.on('data', (chunk: Buffer) => {
      this.chunks.push(chunk);
      this.queuedBytes += chunk.length;
      if (this.queuedBytes >= READ_AHEAD_BYTES) response.pause();
      this.wake();
    });
    response.on('end', () => {
      this.ended = true;
      this.wake();
    });
    response.on('error', (error) => this.lose(error));
    this.wake();
  }

  private lose(error: NodeJS.ErrnoException): void {
    // A server that refuses an upload hangs up on the rest of it. Its answer still stands.
    if (this.failure || this.response?.complete) return;
    const lasting = this.route.tls?.explain(serverOf(this.purpose), this.request.socket, error);
    if (lasting) return this.fail(lasting);
    const detail = error.code ?? error.message;
    if (!this.connected) {
      const what = `cannot be reached (${detail})`;
      return this.fail(new ConnectionError(this.purpose, what, 'unsent', error));
    }
    const stage = this.request.reusedSocket && !this.response ? 'stale' : 'sent';
    const what = `broke off before its answer was complete (${detail})`;
    this.fail(new ConnectionError(this.purpose, what, stage, error));
  }

  private expire(): void {
    // With nobody waiting, it is our side that is slow.
    if (this.route.idle && !this.waiter) return;
    const what = `did not answer within ${this.route.timeoutMs} ms`;
    this.fail(new ConnectionError(this.purpose, what, this.connected ? 'sent' : 'unsent'));
  }
}

/** A write that meets a closed peer stays pending, until reading finds the end of the stream. */
function leaveHangUpToReader(socket: Socket): void {
  type Done = (error?: NodeJS.ErrnoException | null) => void;
  const unlessHungUp =
    (done: Done): Done =>
    (error) => {
      if (error?.code !== 'EPIPE' && error?.code !== 'ECONNRESET') done(error);
    };
  const [write, writev] = [socket._write.bind(socket), socket._writev!.bind(socket)];
  socket._write = (chunk, encoding, done) => write(chunk, encoding, unlessHungUp(done));
  socket._writev = (chunks, done) => writev(chunks, unlessHungUp(done));
}
