/**
 * Every error code, and whether trying again can help without a person stepping in.
 * Codes are public: they are the `type` of Temporal failures and appear in JSON output.
 */
const RETRYABLE = {
  InvalidInput: false,
  InvalidSettings: false,
  ChecksFailed: false,
  NoFiles: false,
  BadRows: false,
  WrongCluster: false,
  NotFound: false,
  AlreadyExists: false,
  PermissionDenied: false,
  Unauthenticated: false,
  Untrusted: false,
  NotAllowed: false,
  QuotaExceeded: false,
  Unsupported: false,
  NotAnHFile: false,
  CorruptHFile: false,
  CellsOutOfOrder: false,
  TableNotFound: false,
  TableDisabled: false,
  SourceChanged: false,
  CellsMissing: false,
  TableReplaced: false,
  FilesLost: false,
  CorruptJournal: false,
  NoProgress: false,
  Stuck: false,
  Paused: false,
  VerifyFailed: false,
  Unconfirmed: false,
  Rejected: false,
  MissingTool: false,
  Cancelled: false,
  Unexpected: false,
  Unavailable: true,
  RegionMoved: true,
  RegionsInconsistent: true,
  ServerBusy: true,
  StoreFull: true,
  Refused: true,
  Superseded: true,
  NewerJournal: true,
} as const;

export type ErrorCode = keyof typeof RETRYABLE;

export interface BulkLoadErrorOptions {
  /** What is wrong: a path, table, server or setting. */
  subject: string;
  /** Why, as a clause without a full stop. */
  reason: string;
  /** What to do about it, as a sentence. */
  remedy?: string;
  /** Lines that follow the remedy, each starting with its own line break. */
  listing?: string;
  cause?: unknown;
}

/** An operating failure. Its message reads "subject: reason. Remedy." */
export class BulkLoadError extends Error {
  override readonly name: string = 'BulkLoadError';
  readonly code: ErrorCode;
  readonly subject: string;
  readonly reason: string;
  readonly remedy: string | undefined;

  constructor(code: ErrorCode, options: BulkLoadErrorOptions) {
    const { subject, reason, remedy, listing = '', cause } = options;
    super(`${subject}: ${reason}.${remedy ? ` ${remedy}` : ''}${listing}`, { cause });
    this.code = code;
    this.subject = subject;
    this.reason = reason;
    this.remedy = remedy;
  }

  get retryable(): boolean {
    return RETRYABLE[this.code];
  }
}

export function invalidInput(subject: string, reason: string, remedy?: string): BulkLoadError {
  return new BulkLoadError('InvalidInput', { subject, reason, remedy });
}

export function invalidSettings(
  subject: string,
  reason: string,
  remedy?: string,
  cause?: unknown,
): BulkLoadError {
  return new BulkLoadError('InvalidSettings', { subject, reason, remedy, cause });
}

export function isErrorCode(code: unknown): code is ErrorCode {
  return typeof code === 'string' && Object.hasOwn(RETRYABLE, code);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is BulkLoadError {
  return error instanceof BulkLoadError && codes.includes(error.code);
}

/** For a promise's `catch`: gives `fallback` for an error with one of these codes. */
export function orElse<T>(fallback: T, ...codes: ErrorCode[]): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, ...codes)) return fallback;
    throw error;
  };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
