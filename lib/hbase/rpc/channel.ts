import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { Deadline } from '../../deadline';
import { BulkLoadError } from '../../errors';
import type { SecurityContext } from '../../kerberos';
import { splitAddress } from './address';
import { encodeHeader, encodePreamble, FrameSplitter, withLength } from './frames';
import { negotiate, type Layer } from './sasl';
import type { Role, Security } from './security';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 30_000;

export interface ChannelOptions {
  /** host:port */
  server: string;
  service: string;
  security: Security;
  /** With Kerberos, whose principal the server must prove to have. */
  role: Role;
}

interface Listener {
  /** What it throws fails the channel. */
  data(bytes: Buffer): void;
  failed(error: Error): void;
}

/** The bytes to and from one service, with TLS and SASL taken off. It fails once. */
export class Channel {
  readonly subject: string;
  failure: Error | undefined;
  private readonly socket: Socket;
  private context: SecurityContext | undefined;
  private layer: Layer | undefined;
  /** Holds requests until the header has been sent. */
  private waiting: Buffer[] | undefined = [];
  private wake: (() => void) | undefined;

  constructor(
    private readonly options: ChannelOptions,
    private readonly listener: Listener,
  ) {
    const { server, security } = options;
    const { tls } = security;
    this.subject = `HBase server ${server}`;
    const address = splitAddress(server);
    if (!address) throw this.unavailable('that is not a host and port');
    const servername = isIP(address.host) ? undefined : address.host;
    this.socket = tls ? connectTls({ ...tls.options, ...address, servername }) : connect(address);
    const deadline = new Deadline(CONNECT_TIMEOUT_MS, () =>
      this.lose(`no connection within ${CONNECT_TIMEOUT_MS} ms`),
    );
    this.socket
      .setNoDelay()
      .setKeepAlive(true, KEEP_ALIVE_MS)
      .on(tls ? 'secureConnect' : 'connect', () => deadline.cancel())
      .on('close', () => deadline.cancel())
      .on('error', (error: NodeJS.ErrnoException) =>
        this.fail(
          tls?.explain(this.subject, this.socket, error) ??
            this.unavailable(error.code ?? error.message, error),
        ),
      )
      .on('close', () => this.lose('the connection was closed'));
    this.open(address.host).catch((error: Error) => this.fail(error));
  }

  get receivedBytes(): number {
    return this.socket.bytesRead;
  }

  send(bytes: Buffer): void {
    if (this.waiting) this.waiting.push(bytes);
    else this.socket.write(this.layer ? withLength(this.layer.wrap(bytes)) : bytes);
  }

  unavailable(reason: string, cause?: unknown): BulkLoadError {
    const remedy = 'Check that it is running and can be reached from here.';
    return new BulkLoadError('Unavailable', { subject: this.subject, reason, remedy, cause });
  }

  lose(reason: string): void {
    this.fail(this.unavailable(reason));
  }

  private async open(host: string): Promise<void> {
    const { service, security, role } = this.options;
    const { kerberos } = security;
    let user: string | undefined = security.user;
    this.socket.write(encodePreamble(kerberos ? 'kerberos' : 'simple'));
    if (kerberos) {
      const context = await kerberos.initiate(host, role);
      if (this.failure) return context.close();
      this.context = context;
      const wire = {
        subject: this.subject,
        read: (length: number) => this.read(length),
        write: (bytes: Buffer) => this.socket.write(bytes),
      };
      const onReadable = (): void => this.wake?.();
      this.socket.on('readable', onReadable);
      const outcome = await negotiate(wire, kerberos, role, context);
      this.socket.off('readable', onReadable);
      if (outcome !== 'simple') [this.layer, user] = [outcome, undefined];
    }
    const queued = [encodeHeader(user, service), ...this.waiting!];
    this.waiting = undefined;
    for (const bytes of queued) this.send(bytes);
    this.listen();
  }

  private async read(length: number): Promise<Buffer> {
    for (;;) {
      if (this.failure) throw this.failure;
      const bytes = length === 0 ? Buffer.alloc(0) : (this.socket.read(length) as Buffer | null);
      // Once the server has hung up, Node gives what there is.
      if (bytes?.length === length) return bytes;
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }

  private listen(): void {
    const { layer, listener } = this;
    const tokens = new FrameSplitter(this.subject);
    this.socket.on('data', (chunk: Buffer) => {
      try {
        if (!layer) listener.data(chunk);
        else for (const { bytes } of tokens.push(chunk)) listener.data(layer.unwrap(bytes));
      } catch (error) {
        this.fail(error as Error);
      }
    });
  }

  private fail(error: Error): void {
    if (this.failure) return;
    this.failure = error;
    this.socket.destroy();
    this.context?.close();
    this.wake?.();
    this.listener.failed(error);
  }
}
