// Results go to standard output; everything else goes to standard error.
import { constants } from 'node:os';
import { BulkLoadError, hasCode, messageOf } from '../../lib/errors';
import { printable } from '../../lib/text';

export const EXIT = { ok: 0, failed: 1, usage: 2, halted: 3, running: 4 } as const;

/** Text may come from file names or servers, so only its line breaks keep their meaning. */
function safe(text: string): string {
  return `${text.split('\n').map(printable).join('\n')}\n`;
}

export function print(text: string): void {
  process.stdout.write(safe(text));
}

/** For long output that is already safe. Waits for the reader; false once it has gone. */
export function printPiece(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

export function printJson(value: object): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

export function tell(text: string): void {
  process.stderr.write(safe(text));
}

/** Lines up cells in columns. */
export function columns(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  }
  return cells.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i]!))
      .join('  ')
      .trimEnd(),
  );
}

export class Interrupted extends Error {
  constructor(readonly signal: 'SIGINT' | 'SIGTERM') {
    super(`Stopped by ${signal}`);
  }
}

/**
 * Returns the exit code.
 * @param load `started` once files may have moved, after which no failure is mere wrong usage
 */
export function reportFailure(
  error: unknown,
  json: boolean,
  load?: { id: string | undefined; started: boolean },
): number {
  const id = load?.id;
  const message = messageOf(error);
  if (error instanceof Interrupted) {
    tell(message);
    if (json) printJson({ id, outcome: 'interrupted' });
    return 128 + constants.signals[error.signal];
  }
  if (hasCode(error, 'Stuck', 'Paused')) {
    tell(message);
    const { code } = error;
    if (json) printJson({ id, outcome: code.toLowerCase(), error: { code, message } });
    return EXIT.halted;
  }
  const known = error instanceof BulkLoadError;
  tell(`Error: ${known || !(error instanceof Error) ? message : error.stack}`);
  const code = known ? error.code : 'Unexpected';
  if (json) printJson({ id, outcome: 'failed', error: { code, message } });
  return hasCode(error, 'InvalidInput') && !load?.started ? EXIT.usage : EXIT.failed;
}
