import http from 'node:http';
import https from 'node:https';
import { BulkLoadError } from '../../errors';
import type { Tls } from '../../settings';
import { Exchange, type Request } from './exchange';
import { ConnectionError, type Reply } from './failures';

const MAX_SOCKETS_PER_SERVER = 32;
/** Well below the idle limit of Hadoop's web server, so a rename seldom meets a closing socket. */
const KEEP_ALIVE_MS = 4_000;

type Agents = Record<'plain' | 'secure', http.Agent>;

function agents(options: http.AgentOptions): Agents {
  const shared = { noDelay: true, ...options };
  return { plain: new http.Agent(shared), secure: new https.Agent(shared) };
}

/** The HTTP connections of one client. */
export class Transport {
  private readonly pooled = agents({
    keepAlive: true,
    maxSockets: MAX_SOCKETS_PER_SERVER,
    timeout: KEEP_ALIVE_MS,
  });
  private readonly transfers = agents({ maxSockets: MAX_SOCKETS_PER_SERVER });
  private readonly streams = agents({});
  private readonly open = new Map<Exchange, string>();
  private closed = false;

  constructor(
    private readonly timeoutMs: number,
    private readonly tls?: Tls,
  ) {}

  /** A request without a body and its short reply, under one deadline. */
  async call(request: Request, repeatable: boolean): Promise<Reply> {
    for (let attempt = 0; ; attempt++) {
      const exchange = this.start(request, this.pooled, false);
      try {
        return await exchange.reply();
      } catch (error) {
        const stale = error instanceof ConnectionError && error.stage === 'stale';
        // After a server's restart, every socket in the pool can be stale.
        if (!stale || !repeatable || attempt >= MAX_SOCKETS_PER_SERVER) throw error;
      } finally {
        exchange.dispose();
      }
    }
  }

  /** File bytes that move as fast as the server allows, and so can queue for a socket. */
  transfer(request: Request): Exchange {
    return this.start(request, this.transfers, true);
  }

  /**
   * File bytes that move at the caller's pace. They never queue: a merge reads all its inputs at
   * once, and would wait forever for a socket that it holds itself.
   */
  stream(request: Request): Exchange {
    return this.start(request, this.streams, true);
  }

  close(): void {
    this.closed = true;
    for (const [exchange, subject] of this.open) exchange.fail(closedError(subject));
    for (const agent of Object.values(this.pooled)) agent.destroy();
  }

  private start(request: Request, { plain, secure }: Agents, idle: boolean): Exchange {
    const { subject } = request.purpose;
    if (this.closed) throw closedError(subject);
    const carrier = request.purpose.address.tls
      ? { agent: secure, tls: this.tls }
      : { agent: plain };
    const route = { ...carrier, timeoutMs: request.timeoutMs ?? this.timeoutMs, idle };
    const exchange: Exchange = new Exchange(request, route, () => {
      this.open.delete(exchange);
      request.onEnd?.();
    });
    this.open.set(exchange, subject);
    return exchange;
  }
}

function closedError(subject: string): BulkLoadError {
  return new BulkLoadError('Unavailable', { subject, reason: 'the HDFS client was closed' });
}
