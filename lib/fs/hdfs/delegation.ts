// HDFS delegation tokens. A RegionServer needs one to act as the caller, and a DataNode needs one to
// serve a file: asked without, a NameNode makes a new token for each file and keeps it for a day.
// They live in this process's memory only.
import { abortable } from '../../abort';
import { ByteReader } from '../../hfile/format/byte-reader';
import { expectEmpty, expiryIn, tokenIn } from './answers';
import type { Answer, NameNode } from './name-node';
import type { Query } from './webhdfs';

/** Long enough to serve a load's next activity. */
const IDLE_MS = 10_000;
const CANCEL_TIMEOUT_MS = 3_000;
const SUBJECT = 'HDFS delegation token';

export interface Token {
  /** As WebHDFS spells it. */
  text: string;
  identifier: Buffer;
  password: Buffer;
}

/** A token that is not cancelled before its release, and has at least half its life left. */
export interface Lease {
  /** Absent without Kerberos. */
  token?: Token;
  /** @param refused whether HDFS no longer accepts the token */
  release(this: void, refused?: boolean): void;
}

interface Held extends Token {
  replaceAtMs: number;
  leases: number;
}

export const NO_LEASE: Lease = { release: () => undefined };

export class Delegation {
  private current: Held | undefined;
  private fetching: Promise<Held | undefined> | undefined;
  private readonly held = new Set<Held>();
  private readonly cancelling = new Set<Promise<void>>();
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly nameNode: NameNode) {}

  async lease(signal: AbortSignal | undefined): Promise<Lease> {
    let token = this.current;
    if (!token || performance.now() >= token.replaceAtMs) {
      this.fetching ??= this.fetch().finally(() => (this.fetching = undefined));
      token = await abortable(this.fetching, signal);
    }
    if (!token) return NO_LEASE;
    token.leases++;
    let released = false;
    const release = (refused = false): void => {
      if (refused && this.current === token) this.current = undefined;
      if (!released) token.leases--;
      released = true;
      this.cancelWhenIdle();
    };
    return { token, release };
  }

  /** Cancels the tokens that nothing is using, or all of them. */
  async cancel(which: 'unused' | 'all'): Promise<void> {
    for (const token of this.held) if (which === 'all' || token.leases === 0) this.drop(token);
    await Promise.all(this.cancelling);
  }

  private async fetch(): Promise<Held | undefined> {
    const askedAtMs = performance.now();
    const answer = await this.ask('GET', 'GETDELEGATIONTOKEN');
    const text = tokenIn(answer);
    if (text === undefined) return undefined;
    const { issuedAtMs, ...parts } = decode(text);
    const token = { text, ...parts, replaceAtMs: 0, leases: 1 };
    this.held.add(token);
    void this.cancel('unused');
    try {
      // Only a renewal tells when a token expires. Both times are by the NameNode's clock.
      const expiresAtMs = expiryIn(await this.ask('PUT', 'RENEWDELEGATIONTOKEN', text));
      token.replaceAtMs = askedAtMs + (expiresAtMs - issuedAtMs) / 2;
    } finally {
      token.leases--;
      this.cancelWhenIdle();
    }
    return (this.current = token);
  }

  private cancelWhenIdle(): void {
    this.idleTimer ??= setTimeout(() => void this.cancel('unused'), IDLE_MS).unref();
    this.idleTimer.refresh();
  }

  private drop(token: Held): void {
    this.held.delete(token);
    if (this.current === token) this.current = undefined;
    const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
    const cancelling = this.ask('PUT', 'CANCELDELEGATIONTOKEN', token.text, signal)
      .then(expectEmpty)
      // Nobody else has it, and it will expire.
      .catch(() => undefined)
      .finally(() => this.cancelling.delete(cancelling));
    this.cancelling.add(cancelling);
  }

  private ask(
    method: string,
    operation: string,
    token?: string,
    signal?: AbortSignal,
  ): Promise<Answer> {
    const query: Query = token ? { token } : {};
    return this.nameNode.call({
      subject: SUBJECT,
      repeatable: true,
      signal,
      send: (client) => client.operate(method, operation, '/', query),
    });
  }
}

/** Token.write, and within it AbstractDelegationTokenIdentifier.write. */
function decode(text: string): Omit<Token, 'text'> & { issuedAtMs: number } {
  const place = { name: SUBJECT, offset: 0 };
  const outer = new ByteReader(Buffer.from(text, 'base64url'), place);
  const [identifier, password] = [outer.sizedBytes(), outer.sizedBytes()];
  const inner = new ByteReader(identifier, place);
  inner.uint8();
  // The owner, the renewer and the real user.
  for (let names = 0; names < 3; names++) inner.sizedBytes();
  return { identifier, password, issuedAtMs: Number(inner.vlong()) };
}
