// A NameNode goes on sending clients to a dead or frozen DataNode for ten minutes, so the client
// has to know better.
import { isIPv4 } from 'node:net';
import { abortable } from '../../abort';
import { within } from '../../deadline';
import { BulkLoadError } from '../../errors';
import { formatAddress } from './address';
import { redirectIn, type Redirect } from './answers';
import { ConnectionError, hasNoDataNode, serverOf, type Purpose } from './failures';
import { Hosts } from './hosts';
import type { Answer } from './name-node';
import type { Transport } from './transport';

/** How long a ping is waited for while there may be other nodes to try. */
const PATIENCE_MS = 3_000;
/** How long a node that has answered is not pinged again, and one that has not is avoided. */
const TRUST_MS = 2_000;
const AVOID_MS = 60_000;
/** An exclusion can miss: a router ignores an IP address, and several nodes may share one. */
const MAX_REDIRECTS = 8;
const LAST_RESORT_REDIRECTS = 3;

/** Asks the NameNode for a DataNode that has none of these IP addresses. */
type Ask = (excluded: string[]) => Promise<Answer>;

interface Ping {
  purpose: Purpose;
  /** Gives the failure, if there is one. It never rejects. */
  outcome: Promise<BulkLoadError | undefined>;
  state: 'sent' | 'overdue' | 'answered' | 'failed';
  /** What is wrong, once it is overdue or has failed. */
  fault?: string;
  forgetAtMs: number;
}

/** Chooses DataNodes that answer, and remembers those that do not. */
export class DataNodes {
  private readonly pings = new Map<string, Ping>();
  private readonly addresses = new WeakMap<Purpose, Promise<string[]>>();
  private readonly hosts = new Hosts();

  constructor(
    private readonly transport: Transport,
    private readonly timeoutMs: number,
  ) {}

  /** What is wrong with each node that is being avoided. */
  get faults(): string[] {
    return this.avoided().map(({ fault }) => fault!);
  }

  /**
   * A node that has just answered a ping. That keeps a request to create a file away from a frozen
   * node, which would carry it out on waking.
   *
   * @param tried the nodes on which this transfer has failed
   */
  async choose(path: string, ask: Ask, tried: Purpose[], signal?: AbortSignal): Promise<Redirect> {
    for (let redirects = 0; redirects < MAX_REDIRECTS; redirects++) {
      const unwanted = [...this.avoided().map(({ purpose }) => purpose), ...tried];
      const answer = await ask(await abortable(this.ipAddressesOf(unwanted), signal));
      if (unwanted.length > 0 && hasNoDataNode(answer)) break;
      const redirect = redirectIn(answer, path);
      if (unwanted.map(keyOf).includes(keyOf(redirect.purpose))) continue;
      if (await abortable(this.answersSoon(redirect.purpose), signal)) return redirect;
    }
    return this.lastResort(path, ask, signal);
  }

  /** After a failed transfer, the node's last answer counts for nothing. */
  doubt(purpose: Purpose): void {
    if (this.pings.get(keyOf(purpose))?.state === 'answered') this.pings.delete(keyOf(purpose));
  }

  /** A node copies blocks to and from others, so the one that fails need not be the one at fault. */
  explain(error: BulkLoadError, purpose: Purpose): BulkLoadError {
    const others = this.avoided().filter((ping) => keyOf(ping.purpose) !== keyOf(purpose));
    const isUnreachable = error instanceof ConnectionError && error.stage === 'unsent';
    if (isUnreachable || others.length === 0) return error;
    return new BulkLoadError(error.code, {
      subject: error.subject,
      reason: `${error.reason}; the likely cause is that ${others.map(({ fault }) => fault).join(', and ')}`,
      remedy: 'Restart or stop the DataNode that does not answer.',
      cause: error,
    });
  }

  /** There may be no other node, and a bad one may be back or merely slow. */
  private async lastResort(path: string, ask: Ask, signal?: AbortSignal): Promise<Redirect> {
    const redirects: Redirect[] = [];
    while (redirects.length < LAST_RESORT_REDIRECTS)
      redirects.push(redirectIn(await ask([]), path));
    const answering = redirects.map(async (redirect) => {
      const failure = await this.ping(redirect.purpose).outcome;
      if (!failure) return redirect;
      if (failure.code !== 'Unavailable') throw failure;
      // The ping may have been sent for another file.
      const { reason, remedy } = failure;
      throw new BulkLoadError('Unavailable', { subject: path, reason, remedy, cause: failure });
    });
    const first = Promise.any(answering).catch(({ errors }: AggregateError) => {
      throw errors[0];
    });
    return abortable(first, signal);
  }

  private async answersSoon(purpose: Purpose): Promise<boolean> {
    const ping = this.ping(purpose);
    if (ping.state !== 'sent') return ping.state === 'answered';
    const patienceMs = Math.min(PATIENCE_MS, this.timeoutMs / 2);
    const answered = ping.outcome.then((failure) => !failure);
    return within(patienceMs, answered, () => {
      ping.state = 'overdue';
      ping.fault = `${serverOf(purpose)} did not answer within ${patienceMs} ms`;
      return false;
    });
  }

  /** Any answer at all will do, and a late one ends the avoidance. */
  private ping(purpose: Purpose): Ping {
    const known = this.pings.get(keyOf(purpose));
    if (known && known.state !== 'failed' && performance.now() < known.forgetAtMs) return known;
    const headers = { connection: 'close' };
    const request = { purpose, method: 'HEAD', target: '/', headers, signal: undefined };
    const outcome = this.transport.call(request, true).then(
      () => {
        Object.assign(ping, { state: 'answered', forgetAtMs: performance.now() + TRUST_MS });
        return undefined;
      },
      (failure: BulkLoadError) => {
        const forgetAtMs = performance.now() + AVOID_MS;
        Object.assign(ping, { state: 'failed', fault: failure.reason, forgetAtMs });
        return failure;
      },
    );
    const ping: Ping = { purpose, outcome, state: 'sent', forgetAtMs: Infinity };
    this.pings.set(keyOf(purpose), ping);
    return ping;
  }

  private avoided(): Ping[] {
    const nowMs = performance.now();
    return [...this.pings.values()].filter(
      ({ state, forgetAtMs }) => (state === 'overdue' || state === 'failed') && nowMs < forgetAtMs,
    );
  }

  /** A redirect has a host name and an HTTP port, and a NameNode excludes by neither. */
  private async ipAddressesOf(nodes: Purpose[]): Promise<string[]> {
    const lookups = nodes.map((node) => {
      const lookup =
        this.addresses.get(node) ?? this.hosts.addressesOf(node.address.host).catch(() => []);
      this.addresses.set(node, lookup);
      return lookup;
    });
    // It would take the colons of an IPv6 address for a port's.
    return [...new Set((await Promise.all(lookups)).flat())].filter((ip) => isIPv4(ip));
  }
}

function keyOf({ address }: Purpose): string {
  return formatAddress(address);
}
