import type { SingleBar } from 'cli-progress';
import { printable } from '../../lib/text';
import { tell } from './output';

/** Often enough to show life in an orchestrator's log, without flooding it. */
const LINE_INTERVAL_MS = 5000;

/** Shows progress on standard error: a bar on a terminal, plain lines elsewhere. */
export class Display {
  private readonly said = new Set<string>();
  private shown = { percent: 0, text: '' };
  private lastLineMs = 0;
  private readonly phases = new Set<string>();

  private constructor(private readonly bar: SingleBar | undefined) {}

  static async open(): Promise<Display> {
    if (!process.stderr.isTTY) return new Display(undefined);
    const { SingleBar, Presets } = await import('cli-progress');
    const options = { format: '{bar} {value}% {text}', barsize: 24, clearOnComplete: true };
    // The library's own way to cut long lines changes the terminal's mode, which a kill leaves set.
    return new Display(new SingleBar({ ...options, linewrap: true }, Presets.shades_classic));
  }

  /** The first line of a phase is never held back. */
  update(percent: number, text: string, phase = ''): void {
    const isNewPhase = this.phases.size < this.phases.add(phase).size;
    const changed = text !== this.shown.text || percent !== this.shown.percent;
    if (this.bar) {
      this.shown = { percent, text };
      this.draw();
    } else if (changed && (isNewPhase || Date.now() - this.lastLineMs >= LINE_INTERVAL_MS)) {
      this.shown = { percent, text };
      this.lastLineMs = Date.now();
      tell(`${percent}% ${text}`);
    }
  }

  /** Prints a line above the bar, unless it was printed before. */
  sayOnce(line: string): void {
    if (this.said.has(line)) return;
    this.said.add(line);
    const wasDrawn = this.bar?.isActive;
    this.close();
    tell(line);
    if (wasDrawn) this.draw();
  }

  close(): void {
    this.bar?.stop();
  }

  private draw(): void {
    const { percent, text } = this.shown;
    const room = Math.max(0, (process.stderr.columns || 80) - 32);
    const payload = { text: printable(text).slice(0, room) };
    if (this.bar?.isActive) this.bar.update(percent, payload);
    else this.bar?.start(100, percent, payload);
  }
}
