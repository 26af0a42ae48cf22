// Java's key stores and trust stores, as the site files name them, for Node's TLS.
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import {
  createSecureContext,
  TLSSocket,
  type ConnectionOptions,
  type SecureContextOptions,
} from 'node:tls';
import type { toPem } from 'jks-js';
import { BulkLoadError, invalidSettings, messageOf } from '../errors';
import type { Settings } from './settings';

const JKS_MAGIC = Buffer.from('feedfeed', 'hex');
const PEM_MARKER = '-----BEGIN ';

/** How one system's clients connect over TLS. */
export class Tls {
  private known: ConnectionOptions | undefined;

  constructor(
    private readonly settings: Settings,
    /** Of the keys `truststore.location`, `keystore.password` and so on. */
    private readonly prefix: 'hbase.rpc.tls' | 'ssl.client',
    private readonly rules: { verifiesHostNames: boolean; usesKeystore: boolean },
  ) {}

  /** The stores are read at first use. Without a trust store, Node's own authorities are trusted. */
  get options(): ConnectionOptions {
    return (this.known ??= {
      secureContext: createSecureContext({
        ...this.read('truststore', trustIn),
        ...(this.rules.usesKeystore && this.read('keystore', identityIn)),
        // To Java every entry of a trust store is an anchor, not only a root.
        allowPartialTrustChain: true,
      }),
      // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn it off.
      rejectUnauthorized: true,
      ...(!this.rules.verifiesHostNames && { checkServerIdentity: () => undefined }),
    });
  }

  /** The meaning of a socket's error, if it is one of TLS that trying again will not cure. */
  explain(
    subject: string,
    socket: Socket | null,
    cause: NodeJS.ErrnoException,
  ): BulkLoadError | undefined {
    const { code, message } = cause;
    if (socket instanceof TLSSocket && socket.authorizationError) {
      return new BulkLoadError('Untrusted', {
        subject,
        reason: `its TLS certificate is not trusted (${message.trim()})`,
        remedy:
          code === 'ERR_TLS_CERT_ALTNAME_INVALID'
            ? 'Name the server in the site files as its certificate does, or have one issued for this name.'
            : `Set ${this.prefix}.truststore.location to a store with its authority's current certificate.`,
      });
    }
    // Only the message has OpenSSL's reason both when reading and when writing.
    const alert = /alert ([a-z ]*certificate[a-z ]*|unknown ca|handshake failure)/.exec(
      message,
    )?.[1];
    if (alert) {
      const remedy = `Set ${this.prefix}.keystore.location to a store with a client certificate that it trusts${this.rules.usesKeystore ? '' : ', and hadoop.ssl.require.client.cert to true'}.`;
      return new BulkLoadError('Unauthenticated', {
        subject,
        reason: `it refused our side of TLS (${alert})`,
        remedy,
      });
    }
    if (!/wrong version number|packet length too long/.test(message)) return undefined;
    const remedy = "Use the cluster's own site files, and check the port.";
    return invalidSettings(subject, 'it does not speak TLS', remedy);
  }

  private read(store: 'truststore' | 'keystore', parse: typeof identityIn): SecureContextOptions {
    const key = `${this.prefix}.${store}`;
    const file = this.settings.get(`${key}.location`);
    if (file === undefined) return {};
    const password = this.settings.get(`${key}.password`);
    try {
      const options = parse(
        readFileSync(file),
        password,
        this.settings.get(`${key}.keypassword`) ?? password,
      );
      createSecureContext(options);
      return options;
    } catch (cause) {
      throw invalidSettings(
        this.settings.describe(`${key}.location`),
        `${file} cannot be read (${messageOf(cause).replace(/\.$/, '')})`,
        `Give a JKS, PKCS12 or PEM file, and its password in ${key}.password.`,
      );
    }
  }
}

// A store is told by its content, as Java does: one that is declared as JKS is often PKCS12.

function trustIn(store: Buffer, password?: string): SecureContextOptions {
  if (store.includes(PEM_MARKER)) return { ca: store };
  const ca = entriesOf(store, password).flatMap((entry) => entry.ca ?? entry.cert ?? []);
  if (ca.length === 0) throw new Error('it holds no certificate');
  return { ca };
}

function identityIn(store: Buffer, password?: string, keyPassword?: string): SecureContextOptions {
  if (store.includes(PEM_MARKER)) return { key: store, cert: store, passphrase: keyPassword };
  if (!store.subarray(0, JKS_MAGIC.length).equals(JKS_MAGIC))
    return { pfx: store, passphrase: password };
  const entry = entriesOf(store, password, keyPassword).find(({ key }) => key);
  if (!entry) throw new Error('it holds no private key');
  return { key: entry.key, cert: entry.cert };
}

function entriesOf(
  store: Buffer,
  password = '',
  keyPassword = password,
): { ca?: string; cert?: string; key?: string }[] {
  // It is slow to load, and most clusters need none of it.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const jks = require('jks-js') as { toPem: typeof toPem };
  return Object.values(jks.toPem(store, password, keyPassword));
}
