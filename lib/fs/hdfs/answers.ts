// Reads the NameNode's answers. Anything but the expected status and shape is an error.
import { unescape } from 'node:querystring';
import { BulkLoadError } from '../../errors';
import { sum } from '../../lists';
import { escapePath } from '../paths';
import type { FileStatus, QuotaRoom } from '../types';
import { parseAuthority } from './address';
import type { Request } from './exchange';
import { failureOf, malformed } from './failures';
import type { Answer } from './name-node';
import { URL_PREFIX } from './webhdfs';

export type Redirect = Pick<Request, 'purpose' | 'target'>;

interface Types {
  string: string;
  number: number;
  boolean: boolean;
  object: object;
}

const DATA_NODE_HINT =
  "This machine must be able to reach every DataNode's HTTP port, or else set hbase.bulkload.httpfs.url.";

const NAME_COUNTS = {
  QuotaUsage: ['fileAndDirectoryCount'],
  ContentSummary: ['fileCount', 'directoryCount'],
};

export function expectEmpty(answer: Answer): void {
  if (answer.status !== 200) throw failureOf(answer, answer.purpose);
  if (answer.text !== '') throw notWebHdfs(answer);
}

export function booleanIn(answer: Answer): boolean {
  return field(answer, jsonIn(answer), 'boolean', 'boolean');
}

export function pathIn(answer: Answer): string {
  return field(answer, jsonIn(answer), 'Path', 'string');
}

/** `undefined` from a NameNode without Kerberos. */
export function tokenIn(answer: Answer): string | undefined {
  const token = (jsonIn(answer) as { Token?: unknown } | null)?.Token;
  return token === null ? undefined : field(answer, token, 'urlString', 'string');
}

export function expiryIn(answer: Answer): number {
  return field(answer, jsonIn(answer), 'long', 'number');
}

export function statusIn(answer: Answer): FileStatus {
  return toStatus(answer, field(answer, jsonIn(answer), 'FileStatus', 'object'));
}

export function isUnderConstructionIn(answer: Answer): boolean {
  const blocks = field(answer, jsonIn(answer), 'LocatedBlocks', 'object');
  return field(answer, blocks, 'isUnderConstruction', 'boolean');
}

export function quotaRoomIn(answer: Answer, kind: keyof typeof NAME_COUNTS): QuotaRoom {
  const usage = field(answer, jsonIn(answer), kind, 'object');
  const room = (limitName: string, usedNames: string[]): number => {
    const limit = field(answer, usage, limitName, 'number');
    return limit < 0
      ? Infinity
      : limit - sum(usedNames, (name) => field(answer, usage, name, 'number'));
  };
  return {
    names: room('quota', NAME_COUNTS[kind]),
    sizeBytes: room('spaceQuota', ['spaceConsumed']),
  };
}

export function pageIn(answer: Answer): { entries: FileStatus[]; hasMore: boolean } {
  const listing = field(answer, jsonIn(answer), 'DirectoryListing', 'object');
  return {
    entries: toStatuses(answer, field(answer, listing, 'partialListing', 'object')),
    hasMore: field(answer, listing, 'remainingEntries', 'number') > 0,
  };
}

export function listingIn(answer: Answer): FileStatus[] {
  return toStatuses(answer, jsonIn(answer));
}

/** Where a DataNode will serve or take a file. */
export function redirectIn(answer: Answer, path: string): Redirect {
  if (answer.status !== 307) throw failureOf(answer, answer.purpose);
  const [, scheme, authority = '', urlPath = '', query = ''] =
    /^(https?):\/\/([^/]+)(\/[!->@-~]*)(\?[!-~]*)?$/.exec(answer.headers.location ?? '') ?? [];
  const dataNode = parseAuthority(authority);
  if (!dataNode) throw malformed(answer.purpose, 'redirected to something that is not a DataNode');
  const tls = scheme === 'https';
  if (answer.purpose.address.tls && !tls) {
    throw new BulkLoadError('Untrusted', {
      subject: answer.purpose.subject,
      reason: `the NameNode uses TLS, but redirected to DataNode ${authority} without it`,
      remedy: 'Give every DataNode the same dfs.http.policy as the NameNode.',
    });
  }
  const address = { host: dataNode.host, port: dataNode.port ?? (tls ? 443 : 80), tls };
  return {
    purpose: { ...answer.purpose, role: 'DataNode', address, hint: DATA_NODE_HINT },
    target: `${dataNodePath(urlPath, path)}${query}`,
  };
}

/**
 * The NameNode leaves `+` and `;` unescaped and composes accents, any of which can lead a DataNode
 * to another file. So our own escaping is kept, unless a router has truly changed the path.
 */
function dataNodePath(theirs: string, path: string): string {
  const same = unescape(theirs).normalize() === `${URL_PREFIX}${path}`.normalize();
  return same ? `${URL_PREFIX}${escapePath(path)}` : theirs;
}

function toStatuses(answer: Answer, json: unknown): FileStatus[] {
  const statuses = field(answer, json, 'FileStatuses', 'object');
  const entries = field(answer, statuses, 'FileStatus', 'object');
  if (!Array.isArray(entries)) throw notWebHdfs(answer);
  return entries.map((entry) => toStatus(answer, entry));
}

function toStatus(answer: Answer, json: unknown): FileStatus {
  const type = field(answer, json, 'type', 'string');
  const { fileId, aclBit, encBit, childrenNum } = json as Record<string, unknown>;
  // Zero stands for "no ID", and would make all files look like the same one.
  const id = typeof fileId === 'string' && fileId !== '0' ? fileId : undefined;
  return {
    name: field(answer, json, 'pathSuffix', 'string'),
    type: type === 'FILE' ? 'file' : type === 'DIRECTORY' ? 'directory' : 'other',
    sizeBytes: field(answer, json, 'length', 'number'),
    modifiedMs: field(answer, json, 'modificationTime', 'number'),
    fileId: id,
    owner: field(answer, json, 'owner', 'string'),
    mode: parseInt(field(answer, json, 'permission', 'string'), 8),
    ...(aclBit === true && { hasAcl: true }),
    // A router gives no ID for a mount point, and no true count.
    ...(type === 'DIRECTORY' && childrenNum === 0 && id !== undefined && { isEmpty: true }),
    ...(encBit === true && { encrypted: true }),
  };
}

function jsonIn(answer: Answer): unknown {
  if (answer.status !== 200) throw failureOf(answer, answer.purpose);
  try {
    // JSON.parse would round an ID beyond 53 bits.
    return JSON.parse(answer.text.replace(/("fileId"\s*:\s*)(\d+)/g, '$1"$2"'));
  } catch {
    throw notWebHdfs(answer);
  }
}

function field<T extends keyof Types>(
  from: Answer,
  json: unknown,
  name: string,
  type: T,
): Types[T] {
  const value = (json as Record<string, unknown> | null)?.[name];
  if (typeof value !== type || value === null) throw notWebHdfs(from);
  return value as Types[T];
}

function notWebHdfs({ purpose }: Answer): BulkLoadError {
  return malformed(purpose, 'sent an answer that is not WebHDFS');
}
