import type { FileSink } from '../types';
import type { Exchange } from './exchange';
import { failureOf, malformed, type Purpose } from './failures';

/** A file on its way to a DataNode. */
export class Upload implements FileSink {
  private closing: Promise<void> | undefined;

  constructor(
    private readonly exchange: Exchange,
    private readonly purpose: Purpose,
    private readonly explain = (error: unknown): unknown => error,
  ) {
    exchange.outlastHangUp();
  }

  async write(chunks: Buffer[]): Promise<void> {
    if (this.closing) throw new Error(`${this.purpose.subject}: written to after closing`);
    await this.exchange.write(chunks.filter((chunk) => chunk.length > 0)).catch((error) => {
      throw this.explain(error);
    });
    if (this.exchange.answered) await this.conclude();
  }

  close(): Promise<void> {
    return (this.closing ??= this.conclude());
  }

  abort(): void {
    this.exchange.fail(new Error(`${this.purpose.subject}: the upload was aborted`));
  }

  private async conclude(): Promise<void> {
    const early = this.exchange.answered;
    try {
      const reply = await this.exchange.reply();
      if (reply.status !== 201) throw failureOf(reply, this.purpose);
      if (early) throw malformed(this.purpose, 'claimed to have the file before it was sent');
      this.exchange.dispose();
    } catch (error) {
      this.exchange.fail(error);
      throw this.explain(error);
    }
  }
}
