// Results go to standard output; everything else goes to standard error.
import { constants } from 'node:os';
import { BulkLoadError, messageOf, type ErrorCode } from '../../lib/errors';
import { printable } from '../../lib/text';

export const EXIT = { ok: 0, failed: 1, usage: 2, halted: 3, running: 4 } as const;

/** The errors that do not end the command with `EXIT.failed`. */
export const EXIT_FOR_ERROR: Partial<Record<ErrorCode, number>> = {
  InvalidInput: EXIT.usage,
  Stuck: EXIT.halted,
  Paused: EXIT.halted,
};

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

export function printResult(json: boolean | undefined, value: object, text: string): number {
  if (json) printJson(value);
  else print(text);
  return EXIT.ok;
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

export interface JobState {
  /** Known once the cluster has been reached. */
  id?: string;
  /** Once files may have moved, no error is mere wrong usage. */
  started?: boolean;
}

/** Returns the exit code. */
export function reportError(error: unknown, json = false, { id, started }: JobState = {}): number {
  const message = messageOf(error);
  if (error instanceof Interrupted) {
    tell(message);
    if (json) printJson({ id, outcome: 'interrupted' });
    return 128 + constants.signals[error.signal];
  }
  const known = error instanceof BulkLoadError;
  const code = known ? error.code : 'Unexpected';
  const exit = EXIT_FOR_ERROR[code] ?? EXIT.failed;
  const isHalted = exit === EXIT.halted;
  tell(isHalted ? message : `Error: ${known || !(error instanceof Error) ? message : error.stack}`);
  const outcome = isHalted ? code.toLowerCase() : 'failed';
  if (json) printJson({ id, outcome, error: { code, message } });
  return exit === EXIT.usage && started ? EXIT.failed : exit;
}
