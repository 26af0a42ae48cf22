import { BulkLoadError } from '../errors';
import { Connection } from './connection';
import { METHODS, type Method, type Request, type Response } from './messages';
import type { Security } from './security';

/** Sends calls to any server, keeping one connection per server and service. */
export class Rpc {
  private readonly connections = new Map<string, Connection>();
  private closed = false;

  constructor(
    private readonly security: Security,
    private readonly timeoutMs: number,
  ) {}

  /** @param timeoutMs this call's deadline, which the server is told too */
  async call<M extends Method>(
    server: string,
    method: M,
    request: Request<M>,
    signal: AbortSignal,
    timeoutMs = this.timeoutMs,
  ): Promise<Response<M>> {
    signal.throwIfAborted();
    if (this.closed) {
      const subject = `HBase server ${server}`;
      throw new BulkLoadError('Unavailable', { subject, reason: 'the client was closed' });
    }
    const [service] = METHODS[method];
    const key = `${service}@${server}`;
    let connection = this.connections.get(key);
    if (!connection?.usable) {
      connection = new Connection({ server, service, security: this.security });
      this.connections.set(key, connection);
    }
    return connection.call(method, request, signal, timeoutMs);
  }

  /** Fails the calls in flight, and all later ones, whose sockets would keep the process alive. */
  close(): void {
    this.closed = true;
    for (const connection of this.connections.values()) connection.close();
    this.connections.clear();
  }
}
