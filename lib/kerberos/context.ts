import { bufferOf, call, take, type GssBuffer, type Handle } from './binding';

/** Mutual authentication, replay and sequence detection, confidentiality and integrity. */
export const CONTEXT_FLAGS = 2 | 4 | 8 | 16 | 32;

/** A GSSAPI security context with one server. Its methods throw if the server's bytes are not genuine. */
export class SecurityContext {
  constructor(
    private readonly handle: Handle,
    private readonly target: Handle,
    /** What proves to the server who we are. */
    readonly firstToken: Buffer,
  ) {}

  /** Checks the server's proof of who it is. */
  accept(token: Buffer): void {
    const output: GssBuffer = {};
    const input = bufferOf(token);
    const [mechanism, lifetime, bindings] = [null, 0, null];
    const args = [null, this.handle, this.target[0], mechanism, CONTEXT_FLAGS, lifetime, bindings];
    const unfinished = call('gss_init_sec_context', ...args, input, null, output, null, null);
    take(output);
    if (unfinished) throw new Error('the server did not complete the exchange');
  }

  wrap(message: Buffer, encrypt: boolean): Buffer {
    const output: GssBuffer = {};
    call('gss_wrap', this.handle[0], Number(encrypt), 0, bufferOf(message), [0], output);
    return take(output);
  }

  unwrap(token: Buffer, mustBeEncrypted: boolean): Buffer {
    const output: GssBuffer = {};
    const encrypted = [0];
    const irregular = call('gss_unwrap', this.handle[0], bufferOf(token), output, encrypted, null);
    const message = take(output);
    if (irregular) throw new Error('a message was repeated, dropped or reordered');
    if (mustBeEncrypted && !encrypted[0]) throw new Error('a message was not encrypted');
    return message;
  }

  close(): void {
    if (this.handle[0]) call('gss_delete_sec_context', this.handle, null);
    if (this.target[0]) call('gss_release_name', this.target);
  }
}
