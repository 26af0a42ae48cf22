import { BulkLoadError } from '../errors';
import type { GssError } from './binding';

/** Where a client's credentials come from. */
export interface Login {
  /** Absent for whoever the ticket cache holds. */
  principal?: string;
  /** Absent for the ticket cache. */
  keytab?: string;
}

/** A server's principal, or `SERVICE@HOST` for krb5.conf to find the realm of. */
export interface Target {
  name: string;
  isHostBased?: boolean;
  /** What to do if the KDC does not know it. */
  remedy: string;
}

const KRB5_BASE = -1765328384;
const SERVER_UNKNOWN = KRB5_BASE + 7;
const TICKET_EXPIRED = KRB5_BASE + 32;
const CLOCK_SKEW = KRB5_BASE + 37;
const REALM_UNKNOWN = KRB5_BASE + 154;
const KDC_AWAY = [KRB5_BASE + 29, KRB5_BASE + 156, KRB5_BASE + 220];
const CREDENTIALS_EXPIRED = 11 << 16;

export class UnknownServerError extends BulkLoadError {}

export function explain(
  cause: GssError,
  { principal, keytab }: Login,
  target?: Target,
): BulkLoadError {
  const { major, minor, message } = cause;
  const expired = major === CREDENTIALS_EXPIRED || minor === TICKET_EXPIRED;
  const subject = keytab
    ? `Kerberos principal ${principal} in keytab ${keytab}`
    : `Kerberos ticket cache${principal ? ` of ${principal}` : ''}`;
  const unauthenticated = (reason: string, remedy: string): BulkLoadError =>
    new BulkLoadError('Unauthenticated', { subject, reason, remedy, cause });

  if (target && minor === SERVER_UNKNOWN) {
    return new UnknownServerError('Unauthenticated', {
      subject: `Kerberos principal ${target.name}`,
      reason: 'the KDC knows no such server',
      remedy: target.remedy,
    });
  }
  // A keytab's ticket expires only if the KDC could not be asked for the next one.
  if (KDC_AWAY.includes(minor) || (expired && keytab)) {
    const remedy = 'Check that the KDC in krb5.conf is running and can be reached from here.';
    return new BulkLoadError('Unavailable', { subject, reason: message, remedy, cause });
  }
  if (minor === CLOCK_SKEW) return unauthenticated(message, "Set this machine's clock.");
  if (minor === REALM_UNKNOWN)
    return unauthenticated(message, "Point KRB5_CONFIG at the cluster's krb5.conf.");
  if (keytab) {
    const remedy =
      'Check with klist -k that the keytab can be read and has current keys for exactly this principal.';
    return unauthenticated(`it cannot log in (${message})`, remedy);
  }
  return unauthenticated(
    expired ? 'the ticket has expired' : `it holds no usable ticket (${message})`,
    'Run kinit, or set hbase.client.keytab.file and hbase.client.keytab.principal.',
  );
}
