// SASL's GSSAPI mechanism (RFC 4752), as HBase frames it between the preamble and the header:
//
//   client  int32 length | token
//   server  int32 0 | int32 length | token        a length of -88 asks for simple authentication
//           int32 1 | int32 length | class | int32 length | message
import { BulkLoadError, invalidSettings, messageOf } from '../../errors';
import type { SecurityContext } from '../../kerberos';
import { fallbackRefused } from '../../settings';
import { garbled, withLength } from './frames';
import {
  FALLBACK_KEY,
  principalKey,
  PROTECTION_KEY,
  PROTECTIONS,
  type Kerberos,
  type Protection,
  type Role,
} from './security';

const SWITCH_TO_SIMPLE = -88;
const MAX_TOKEN_BYTES = 1024 * 1024;
/** The largest wrapped message that we offer to take, in three bytes. */
const MAX_BUFFER = [0xff, 0xff, 0xff];

interface Wire {
  subject: string;
  read(length: number): Promise<Buffer>;
  write(bytes: Buffer): void;
}

/** Protects all that follows the exchange. Each wrapped message is sent with its length. */
export interface Layer {
  wrap(message: Buffer): Buffer;
  unwrap(token: Buffer): Buffer;
}

/** `simple` if the server does without Kerberos, and the settings allow that. */
export async function negotiate(
  wire: Wire,
  kerberos: Kerberos,
  role: Role,
  context: SecurityContext,
): Promise<Layer | 'simple' | undefined> {
  const { subject } = wire;
  const remedy = `Check ${principalKey(role)} against the cluster's own hbase-site.xml, and this machine's clock.`;
  const checked = <T>(work: () => T): T => {
    try {
      return work();
    } catch (cause) {
      const reason = `its Kerberos message is not genuine (${messageOf(cause)})`;
      throw new BulkLoadError('Untrusted', { subject, reason, remedy, cause });
    }
  };

  const proof = await exchange(wire, kerberos, context.firstToken, remedy);
  if (!proof) {
    if (kerberos.mayFallBack) return 'simple';
    throw fallbackRefused(subject, FALLBACK_KEY);
  }
  checked(() => context.accept(proof));
  const offer = (await exchange(wire, kerberos, Buffer.alloc(0), remedy)) ?? Buffer.alloc(0);
  const protection = choose(subject, kerberos, checked(() => context.unwrap(offer, false))[0] ?? 0);
  // Nothing acknowledges this last token.
  wire.write(withLength(context.wrap(Buffer.from([bitOf(protection), ...MAX_BUFFER]), false)));
  if (protection === 'authentication') return undefined;
  const encrypted = protection === 'privacy';
  return {
    wrap: (message) => context.wrap(message, encrypted),
    unwrap: (token) => checked(() => context.unwrap(token, encrypted)),
  };
}

/** `undefined` if the server asks for simple authentication. */
async function exchange(
  wire: Wire,
  { credentials }: Kerberos,
  token: Buffer,
  remedy: string,
): Promise<Buffer | undefined> {
  const { subject } = wire;
  const int = async (): Promise<number> => (await wire.read(4)).readInt32BE();
  const sized = (length: number): Promise<Buffer> => {
    if (length > MAX_TOKEN_BYTES) throw garbled(subject, `a token of ${length} bytes`);
    return wire.read(Math.max(0, length));
  };
  wire.write(withLength(token));
  const [status, length] = [await int(), await int()];
  if (status === 0) return length === SWITCH_TO_SIMPLE ? undefined : sized(length);
  if (status !== 1) throw garbled(subject, `SASL status ${status}`);
  await sized(length);
  const message = (await sized(await int())).toString().split('\n')[0]!;
  throw credentials.refused(subject, message, remedy);
}

function choose(subject: string, { protections }: Kerberos, offeredBits: number): Protection {
  const offered = PROTECTIONS.filter((name) => offeredBits & bitOf(name));
  const chosen = protections.find((name) => offered.includes(name));
  if (chosen) return chosen;
  throw invalidSettings(
    subject,
    `it offers the protection ${offered.join(' or ')}, and the settings ask for ${protections.join(' or ')}`,
    `Set ${PROTECTION_KEY} as on the servers.`,
  );
}

function bitOf(protection: Protection): number {
  return 1 << PROTECTIONS.indexOf(protection);
}
