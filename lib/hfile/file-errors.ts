import { BulkLoadError } from '../errors';

/** Where in which file a structure starts. */
export interface Place {
  name: string;
  offset: number;
}

export function corrupt({ name, offset }: Place, reason: string, cause?: unknown): BulkLoadError {
  return new BulkLoadError('CorruptHFile', {
    subject: name,
    reason: `corrupt at offset ${offset}: ${reason}`,
    remedy: 'Restore the file or produce it again.',
    cause,
  });
}

export function unsupported(name: string, reason: string, rewriteHow: string): BulkLoadError {
  return new BulkLoadError('Unsupported', {
    subject: name,
    reason,
    remedy: `Write the file ${rewriteHow}, or load it with HBase's own completebulkload.`,
  });
}
