import { abortable } from './abort';
import type { Address } from './address';
import type { Authentication } from './authentication';
import type { Request } from './exchange';
import { ConnectionError, isFromInactive, type Purpose, type Reply } from './failures';
import { createWebHdfs, type WebHdfs } from './webhdfs';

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

  constructor(
    private readonly authentication: Authentication,
    private readonly options: NameNodeOptions,
    private readonly role: Purpose['role'] = 'NameNode',
  ) {}

  async call(call: Call): Promise<Answer> {
    const addresses = (this.addresses ??= await this.findAddresses(call.signal));
    const first = this.preferred;
    for (let tried = 1; ; tried++) {
      const index = (first + tried - 1) % addresses.length;
      const isLast = tried >= addresses.length;
      try {
        const answer = await this.send(call, addresses[index]!);
        if (isLast || !isFromInactive(answer)) {
          this.preferred = index;
          return answer;
        }
      } catch (error) {
        if (!(error instanceof ConnectionError)) throw error;
        this.preferred = (index + 1) % addresses.length;
        if (isLast || !(call.repeatable || error.stage === 'unsent')) throw error;
      }
    }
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
