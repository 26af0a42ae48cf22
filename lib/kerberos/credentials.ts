import { randomUUID } from 'node:crypto';
import { BulkLoadError } from '../errors';
import { bufferOf, call, callAside, GssError, take, type GssBuffer, type Handle } from './binding';
import { CONTEXT_FLAGS, SecurityContext } from './context';
import { explain, type Login, type Target } from './login-errors';

const oid = (hex: string): object => ({
  length: hex.length / 2,
  elements: Buffer.from(hex, 'hex'),
});
const KERBEROS_ONLY = { count: 1, elements: oid('2a864886f712010202') };
const PRINCIPAL_NAME = oid('2a864886f71201020201');
const HOST_BASED_NAME = oid('2a864886f71201020104');
const INITIATE = 1;
const empty = (): Handle => [null];

/** One principal's tickets. With a keytab, the library gets a new one half-way to each expiry. */
export class Credentials {
  private static readonly byLogin = new Map<string, Credentials>();
  private cache = randomUUID();
  private last: Promise<unknown> = Promise.resolve();

  private constructor(private readonly login: Required<Pick<Login, 'principal'>> & Login) {}

  /** Shared, because a cache in memory is never freed. */
  static of(principal: string, keytab: string | undefined): Credentials {
    const key = JSON.stringify([principal, keytab]);
    if (!this.byLogin.has(key)) this.byLogin.set(key, new Credentials({ principal, keytab }));
    return this.byLogin.get(key)!;
  }

  /**
   * Begins a context, which the caller must close. Callers take turns: a refresh empties the cache
   * for a moment, and a silent KDC must not hold up all of Node's threads.
   */
  initiate(target: Target): Promise<SecurityContext> {
    const context = this.last.then(() => this.begin(target));
    this.last = context.catch(() => undefined);
    return context;
  }

  /** The error for a ticket that a server would not take. */
  refused(subject: string, said: string, remedy: string): BulkLoadError {
    const reason = `it refused the Kerberos ticket (${said})`;
    // A request that was sent again, or two that were made in the same instant.
    if (/replay/i.test(said)) return new BulkLoadError('Unavailable', { subject, reason });
    // The server may have new keys, so a keytab's next tickets are fresh ones.
    this.cache = randomUUID();
    return new BulkLoadError('Unauthenticated', { subject, reason, remedy });
  }

  private async begin(target: Target): Promise<SecurityContext> {
    const [client, server, credential, handle] = [empty(), empty(), empty(), empty()];
    try {
      importName(this.login.principal, PRINCIPAL_NAME, client);
      importName(target.name, target.isHostBased ? HOST_BASED_NAME : PRINCIPAL_NAME, server);
      const { keytab } = this.login;
      const elements = [
        { key: 'client_keytab', value: keytab },
        { key: 'ccache', value: `MEMORY:${this.cache}` },
      ];
      const store = keytab ? { count: elements.length, elements } : null;
      await callAside('gss_acquire_cred_from', ...acquiring(client, store, credential));
      const token: GssBuffer = {};
      const args = [credential[0], handle, server[0], null, CONTEXT_FLAGS, 0, null, null, null];
      await callAside('gss_init_sec_context', ...args, token, null, null);
      return new SecurityContext(handle, server, take(token));
    } catch (error) {
      if (server[0]) call('gss_release_name', server);
      throw error instanceof GssError ? explain(error, this.login, target) : error;
    } finally {
      if (client[0]) call('gss_release_name', client);
      if (credential[0]) call('gss_release_cred', credential);
    }
  }
}

/** The arguments of gss_acquire_cred_from. An empty name stands for whoever the cache holds. */
function acquiring(name: Handle, store: object | null, credential: Handle): unknown[] {
  return [name[0], 0, KERBEROS_ONLY, INITIATE, store, credential, null, null];
}

/** Whose ticket the cache holds. */
export function cachedPrincipal(): string {
  const [credential, name] = [empty(), empty()];
  try {
    call('gss_acquire_cred_from', ...acquiring(empty(), null, credential));
    const seconds = [0];
    call('gss_inquire_cred', credential[0], name, seconds, null, null);
    const text: GssBuffer = {};
    call('gss_display_name', name[0], text, null);
    return take(text).toString();
  } catch (error) {
    throw error instanceof GssError ? explain(error, {}) : error;
  } finally {
    if (name[0]) call('gss_release_name', name);
    if (credential[0]) call('gss_release_cred', credential);
  }
}

function importName(text: string, type: object, slot: Handle): void {
  call('gss_import_name', bufferOf(Buffer.from(text)), type, slot);
}
