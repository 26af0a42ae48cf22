import { BulkLoadError, hasCode } from '../../errors';
import { Connection } from './connection';
import { METHODS, type Method, type Request, type Response } from './messages';
import type { Role, Security } from './security';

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
    const [service] = METHODS[method];
    const send = async (role: Role): Promise<Response<M>> =>
      this.connection(server, service, role).call(method, request, signal, timeoutMs);
    const roles = this.security.kerberos?.rolesFor(service) ?? ['regionserver'];
    const [likely, other] = roles as [Role, Role?];
    if (!other) return send(likely);
    if (this.connections.get(keyOf(server, service, other))?.usable) return send(other);
    // A server that refuses the ticket has run no call. If it refuses both, the first is the news.
    return send(likely).catch((error: unknown) => {
      if (!hasCode(error, 'Unauthenticated')) throw error;
      return send(other).catch((second: unknown) => {
        throw hasCode(second, 'Unauthenticated') ? error : second;
      });
    });
  }

  /** Fails the calls in flight, and all later ones, whose sockets would keep the process alive. */
  close(): void {
    this.closed = true;
    for (const connection of this.connections.values()) connection.close();
    this.connections.clear();
  }

  private connection(server: string, service: string, role: Role): Connection {
    if (this.closed) {
      const subject = `HBase server ${server}`;
      throw new BulkLoadError('Unavailable', { subject, reason: 'the client was closed' });
    }
    const key = keyOf(server, service, role);
    let connection = this.connections.get(key);
    if (!connection?.usable) {
      connection = new Connection({ server, service, security: this.security, role });
      this.connections.set(key, connection);
    }
    return connection;
  }
}

function keyOf(server: string, service: string, role: Role): string {
  return `${service}@${server} as ${role}`;
}
