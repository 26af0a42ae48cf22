import { inBackground } from '../../pacing';
import type { ByteSink } from '../types';

const MAX_CLOSING = 4;

/** The sinks of a cut. Closing a remote file is slow, so a few close while the next is written. */
export class OpenSinks {
  private readonly open = new Set<ByteSink>();
  private readonly closing: Promise<void>[] = [];
  private current: ByteSink | undefined;

  add(sink: ByteSink): ByteSink {
    this.open.add(sink);
    this.current = sink;
    return sink;
  }

  /** Starts to close the sink added last, if that has not been done. */
  async closeCurrent(): Promise<void> {
    const sink = this.current;
    if (!sink) return;
    this.current = undefined;
    if (this.closing.length >= MAX_CLOSING) await this.closing.shift();
    this.closing.push(inBackground(sink.close().then(() => void this.open.delete(sink))));
  }

  async allClosed(): Promise<void> {
    await Promise.all(this.closing);
  }

  abort(): void {
    for (const sink of this.open) sink.abort();
  }
}
