import { abortable } from '../../abort';
import { hasCode, type BulkLoadError } from '../../errors';
import { reconnecting } from '../../retry';
import type { Address } from './address';
import type { Authentication } from './authentication';
import type { Request } from './exchange';
import { ConnectionError, isFromInactive, type Purpose, type Reply } from './failures';
import { createWebHdfs, type WebHdfs } from './webhdfs';

/** How long a NameNode that has shown itself active is not asked again. */
const PROOF_MS = 10_000;

export interface Call {
  subject: string;
  /** Whether a second send gets the same answer even if the first was carried out. */
  repeatable: boolean;
  signal: AbortSignal | undefined;
  send(client: WebHdfs): Promise<Reply>;
}

export interface Answer extends Reply {
  purpose: Purpose;
}

export interface NameNodeOptions {
  /** The HTTP address of each NameNode, or a function that finds them at the first call. */
  nameNodes: Address[] | (() => Promise<Address[]>);
  user: string;
  /** The remedy to give when a NameNode cannot be reached. */
  hint?: string;
}

/** Sends each call to whichever of a file system's NameNodes is active, or to a gateway that answers. */
export class NameNode {
  private addresses: Address[] | undefined;
  private preferred = 0;
  private proof: { address: Address; untilMs: number } | undefined;

  constructor(
    private readonly authentication: Authentication,
    private readonly options: NameNodeOptions,
    private readonly role: Purpose['role'] = 'NameNode',
  ) {}

  call(call: Call): Promise<Answer> {
    const isTransient = (error: unknown): boolean =>
      error instanceof ConnectionError && (call.repeatable || error.stage === 'unsent');
    return reconnecting(() => this.callEach(call), isTransient, call.signal);
  }

  private async callEach(call: Call): Promise<Answer> {
    const addresses = (this.addresses ??= await this.findAddresses(call.signal));
    const first = this.preferred;
    // It may be the active one that we cannot use, and a standby's answer must not hide that.
    let lasting: BulkLoadError | undefined;
    for (let tried = 1; ; tried++) {
      const index = (first + tried - 1) % addresses.length;
      const isLast = tried >= addresses.length;
      try {
        const address = addresses[index]!;
        const answer =
          (await this.refusalToLead(call, address)) ?? (await this.send(call, address));
        const isInactive = isFromInactive(answer);
        // A proxy's error: the server behind it may be dead, and may have done the call first.
        const isSick = answer.status > 500;
        this.preferred = isInactive || isSick ? (index + 1) % addresses.length : index;
        if (!isInactive && !(isSick && call.repeatable)) return answer;
        if (isLast && !lasting) return answer;
      } catch (error) {
        const isUnusable = hasCode(error, 'Untrusted', 'Unauthenticated');
        if (isUnusable) lasting ??= error;
        else if (!(error instanceof ConnectionError)) throw error;
        this.preferred = (index + 1) % addresses.length;
        const maybeDone = error instanceof ConnectionError && error.stage !== 'unsent';
        if ((maybeDone && !call.repeatable) || (isLast && !lasting)) throw error;
      }
      if (isLast) throw lasting!;
    }
  }

  /**
   * An observer answers reads from a state that lags, so it could call a file absent. Only a write
   * tells it from the active NameNode: this one changes nothing, on a path that does not exist.
   */
  private async refusalToLead(call: Call, address: Address): Promise<Answer | undefined> {
    if (this.role !== 'NameNode' || this.addresses!.length === 1 || !call.repeatable)
      return undefined;
    if (this.proof?.address === address && performance.now() < this.proof.untilMs) return undefined;
    const send: Call['send'] = (client) =>
      client.operate('PUT', 'SETTIMES', '/.hbase-bulkload-absent');
    const answer = await this.send({ ...call, send }, address);
    if (isFromInactive(answer) || answer.status > 500) return answer;
    this.proof = { address, untilMs: performance.now() + PROOF_MS };
    return undefined;
  }

  /** A request for the server that answered last, to be sent by the caller. */
  async address(subject: string, request: Omit<Request, 'purpose'>): Promise<Request> {
    this.addresses ??= await this.findAddresses(request.signal);
    const purpose = this.purposeOf(subject, this.addresses[this.preferred]!);
    return this.authentication.sign({ ...request, purpose });
  }

  private purposeOf(subject: string, address: Address): Purpose {
    const { user, hint } = this.options;
    return { subject, user, role: this.role, address, hint };
  }

  private async findAddresses(signal: AbortSignal | undefined): Promise<Address[]> {
    const { nameNodes } = this.options;
    return Array.isArray(nameNodes) ? nameNodes : abortable(nameNodes(), signal);
  }

  private async send(call: Call, address: Address): Promise<Answer> {
    const { subject, signal, repeatable } = call;
    const purpose = this.purposeOf(subject, address);
    const client = createWebHdfs(address, (method, target) =>
      this.authentication.call({ purpose, method, target, signal }, repeatable),
    );
    return { ...(await call.send(client)), purpose };
  }
}
