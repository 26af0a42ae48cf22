import { onAbort } from '../../abort';
import { Deadline } from '../../deadline';
import { Channel, type ChannelOptions } from './channel';
import { toError } from './exceptions';
import { encodeRequest, FrameSplitter, type Frame } from './frames';
import { METHODS, type Method, type Request, type Response } from './messages';

/** The server's way to say that the whole connection is refused. */
const FATAL_CALL_ID = -1;

interface PendingCall {
  method: Method;
  resolve(response: unknown): void;
  reject(error: unknown): void;
}

/** One socket to one service, carrying many calls at once. It fails once, failing them all. */
export class Connection {
  private readonly channel: Channel;
  private readonly calls = new Map<number, PendingCall>();
  private nextCallId = 0;

  constructor(options: ChannelOptions) {
    this.channel = new Channel(options, {
      data: (bytes) => splitter.push(bytes).forEach((frame) => this.deliver(frame)),
      failed: (error) => this.calls.forEach((call) => call.reject(error)),
    });
    const splitter = new FrameSplitter(this.channel.subject);
  }

  get usable(): boolean {
    return this.channel.failure === undefined;
  }

  /** A rejection never means that the server did not run the call. */
  async call<M extends Method>(
    method: M,
    request: Request<M>,
    signal: AbortSignal,
    timeoutMs: number,
  ): Promise<Response<M>> {
    signal.throwIfAborted();
    const { channel } = this;
    if (channel.failure) throw channel.failure;
    const callId = this.nextCallId;
    this.nextCallId = (callId + 1) & 0x7fffffff;
    const header = { callId, methodName: method, requestParam: true, timeout: timeoutMs };
    const frame = encodeRequest(header, METHODS[method][1], request);

    const { receivedBytes } = channel;
    const deadline = new Deadline(timeoutMs, () => {
      const reason = `no answer to ${method} within ${timeoutMs} ms`;
      // A peer that said nothing at all may be gone without the socket knowing.
      if (channel.receivedBytes === receivedBytes) channel.lose(reason);
      else this.calls.get(callId)?.reject(channel.unavailable(reason));
    });
    const stopListening = onAbort(signal, () => this.calls.get(callId)?.reject(signal.reason));
    try {
      return await new Promise((resolve, reject) => {
        this.calls.set(callId, { method, resolve, reject });
        channel.send(frame);
      });
    } finally {
      this.calls.delete(callId);
      deadline.cancel();
      stopListening();
    }
  }

  close(): void {
    this.channel.lose('the client was closed');
  }

  private deliver(frame: Frame): void {
    const { callId, exception } = frame.next('ResponseHeader');
    if (exception && callId === FATAL_CALL_ID) throw toError(this.channel.subject, exception);
    // The caller of an unknown call has given up on it.
    const call = this.calls.get(callId);
    if (exception) call?.reject(toError(this.channel.subject, exception));
    else call?.resolve(frame.next(METHODS[call.method][2]));
  }
}
