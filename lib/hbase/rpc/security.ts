import { lookup, lookupService } from 'node:dns/promises';
import { invalidSettings } from '../../errors';
import { UnknownServerError, type Credentials, type SecurityContext } from '../../kerberos';
import { credentialsFor, simpleUser, Tls, type Settings } from '../../settings';

export const PROTECTION_KEY = 'hbase.rpc.protection';
export const FALLBACK_KEY = 'hbase.ipc.client.fallback-to-simple-auth-allowed';
const VERIFY_HOST_KEY = 'hbase.client.netty.tls.verify.server.hostname';
const NO_REVERSE_DNS_KEY = 'hbase.unsafe.client.kerberos.hostname.disable.reversedns';
export const PROTECTIONS = ['authentication', 'integrity', 'privacy'] as const;
export type Protection = (typeof PROTECTIONS)[number];

const ROLES = ['regionserver', 'master'] as const;
export type Role = (typeof ROLES)[number];

export function principalKey(role: Role): string {
  return `hbase.${role}.kerberos.principal`;
}

/** How connections to HBase are authenticated and protected. */
export interface Security {
  /** Who we say we are where there is no Kerberos. */
  user: string;
  kerberos?: Kerberos;
  tls?: Tls;
}

export function securityOf(settings: Settings): Security {
  const credentials = credentialsFor(settings, 'hbase');
  const verifiesHostNames = settings.getBoolean(VERIFY_HOST_KEY, true);
  return {
    user: simpleUser(settings),
    kerberos: credentials && new Kerberos(settings, credentials),
    tls: settings.getBoolean('hbase.client.netty.tls.enabled', false)
      ? new Tls(settings, 'hbase.rpc.tls', { verifiesHostNames, usesKeystore: true })
      : undefined,
  };
}

export class Kerberos {
  /** The best first. */
  readonly protections: Protection[];
  readonly mayFallBack: boolean;

  constructor(
    private readonly settings: Settings,
    readonly credentials: Credentials,
  ) {
    const listed = settings.getList(PROTECTION_KEY).map((name) => name.toLowerCase() as Protection);
    if (!listed.every((name) => PROTECTIONS.includes(name))) {
      throw settings.invalid(PROTECTION_KEY, 'authentication, integrity or privacy');
    }
    this.protections = listed.length > 0 ? listed : ['authentication'];
    this.mayFallBack = settings.getBoolean(FALLBACK_KEY, false);
  }

  /** What the server that offers a service may be, the likelier first. */
  rolesFor(service: string): Role[] {
    if (service === 'MasterService') return ['master'];
    if (service !== 'ClientMetaService') return ['regionserver'];
    if (!this.settings.get('hbase.client.bootstrap.servers')) return ['master'];
    // A bootstrap server can be of either kind.
    const [ofRegionServers, ofMasters] = ROLES.map((role) => this.settings.get(principalKey(role)));
    return ofMasters && ofMasters !== ofRegionServers ? [...ROLES] : ['regionserver'];
  }

  /** `_HOST` is the name that the server goes by, or else that of its address, as in Java. */
  async initiate(host: string, role: Role): Promise<SecurityContext> {
    const key = principalKey(role);
    const pattern = this.settings.get(key);
    const remedy = `Set ${key} as in the cluster's own hbase-site.xml.`;
    if (!pattern) {
      throw invalidSettings(key, 'it is not set, and Kerberos needs it', remedy);
    }
    const initiate = (name: string): Promise<SecurityContext> =>
      this.credentials.initiate({
        name: pattern.replace('/_HOST', `/${name.toLowerCase()}`),
        remedy,
      });
    try {
      return await initiate(host);
    } catch (error) {
      const mayLookUp = !this.settings.getBoolean(NO_REVERSE_DNS_KEY, false);
      if (!(error instanceof UnknownServerError && mayLookUp)) throw error;
      const canonical = await lookup(host)
        .then(({ address }) => lookupService(address, 0))
        .catch(() => Promise.reject(error));
      return initiate(canonical.hostname);
    }
  }
}
