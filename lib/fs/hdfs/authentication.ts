import type { OutgoingHttpHeaders } from 'node:http';
import { abortable } from '../../abort';
import type { Credentials } from '../../kerberos';
import { fallbackRefused } from '../../settings';
import { formatAddress, type Address } from './address';
import type { Request } from './exchange';
import { serverOf, type Reply } from './failures';
import type { Transport } from './transport';
import { URL_PREFIX } from './webhdfs';

export const FALLBACK_KEY = 'ipc.client.fallback-to-simple-auth-allowed';

export interface Kerberos {
  credentials: Credentials;
  mayFallBack: boolean;
}

/** Says who we are to WebHDFS: by `user.name`, or by HTTP Negotiate and then the cookie that earns. */
export class Authentication {
  /** By server: whether it asks for Kerberos. */
  private readonly negotiates = new Map<string, boolean>();
  private readonly cookies = new Map<string, string>();

  constructor(
    private readonly transport: Transport,
    private readonly user: string,
    private readonly kerberos: Kerberos | undefined,
  ) {}

  async call(request: Request, repeatable: boolean): Promise<Reply> {
    const server = formatAddress(request.purpose.address);
    const cookie = this.cookies.get(server);
    if (cookie) {
      const reply = await this.transport.call({ ...request, headers: { cookie } }, repeatable);
      // The cookie has run out, and the server has done nothing.
      if (reply.status !== 401) return reply;
      this.cookies.delete(server);
    }
    const signed = await this.sign(request);
    const reply = await this.transport.call(signed, repeatable);
    if (!signed.headers?.authorization) return reply;
    const earned = reply.headers['set-cookie']?.join('\n').match(/^hadoop\.auth="?[^";\n]+"?/m);
    if (earned) this.cookies.set(server, earned[0]);
    else this.assertTicketTaken(request, reply);
    return reply;
  }

  /** The request with credentials that are good for one use. */
  async sign(request: Request): Promise<Request> {
    if (!(await this.asksForKerberos(request))) {
      return { ...request, target: `${request.target}&user.name=${encodeURIComponent(this.user)}` };
    }
    const headers = await abortable(this.negotiate(request.purpose.address), request.signal);
    return { ...request, headers: { ...request.headers, ...headers } };
  }

  /** Asked with a harmless call, since a server without Kerberos would do a real one as nobody. */
  private async asksForKerberos({ purpose, signal }: Request): Promise<boolean> {
    if (!this.kerberos) return false;
    const server = formatAddress(purpose.address);
    const known = this.negotiates.get(server);
    if (known !== undefined) return known;
    const target = `${URL_PREFIX}/?op=GETHOMEDIRECTORY`;
    const { status, headers } = await this.transport.call(
      { purpose, signal, method: 'GET', target },
      true,
    );
    // A server that is starting tells nothing, and will fail the real call too.
    if (status !== 200 && status !== 401) return true;
    const negotiates = /\bNegotiate\b/i.test(headers['www-authenticate'] ?? '');
    if (!negotiates && !this.kerberos.mayFallBack)
      throw fallbackRefused(serverOf(purpose), FALLBACK_KEY);
    this.negotiates.set(server, negotiates);
    return negotiates;
  }

  private assertTicketTaken({ purpose }: Request, { status, text }: Reply): void {
    const said = /GSSException[^<"\n]{0,300}/.exec(text)?.[0];
    if (status !== 401 && !(status === 403 && said)) return;
    const remedy = `Check that its keytab has current keys for HTTP/${purpose.address.host}, and this machine's clock.`;
    throw this.kerberos!.credentials.refused(serverOf(purpose), said ?? `HTTP ${status}`, remedy);
  }

  private async negotiate({ host }: Address): Promise<OutgoingHttpHeaders> {
    const context = await this.kerberos!.credentials.initiate({
      name: `HTTP@${host}`,
      isHostBased: true,
      remedy:
        "Name the server in the site files as its HTTP principal does, and check krb5.conf's domain_realm.",
    });
    context.close();
    return { authorization: `Negotiate ${context.firstToken.toString('base64')}` };
  }
}
