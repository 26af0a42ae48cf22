import type { IncomingHttpHeaders } from 'node:http';
import { BulkLoadError, type ErrorCode } from '../../errors';
import { formatAddress, type Address } from './address';

/** What a request is for, as far as its errors need to say. */
export interface Purpose {
  /** The path or paths. Never a URL, whose query may hold a token. */
  subject: string;
  user: string;
  role: 'NameNode' | 'DataNode' | 'HttpFS gateway';
  address: Address;
  /** What to do when the server cannot be reached or is not WebHDFS. */
  hint?: string;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

interface Rule {
  /** Tested on `Exception: message`, or on `HTTP status` when the reply names no exception. */
  when: RegExp;
  code: ErrorCode;
  reason?: (purpose: Purpose) => string;
  remedy?: string;
}

const TOKEN_REFUSED = /^(InvalidToken:|\w+: .*\bInvalidToken\b)/;
/** The answers of a standby, also to a token that it has not heard of, of an observer, and while starting. */
const NOT_ACTIVE =
  /^((Standby|ObserverRetryOnActive)Exception:|SecurityException: .*StandbyException|(Retriable|IO)Exception: .*(in startup mode|still not started))/;

/** As a NameNode, a router and HttpFS each say it. */
const UNKNOWN_OPERATION =
  /^UnsupportedOperationException:|No enum const|Invalid HTTP \w+ operation/;

/** The first match decides. HDFS answers 403 to every IOException, so the status says little. */
const RULES: Rule[] = [
  { when: NOT_ACTIVE, code: 'Unavailable' },
  { when: /^FileNotFoundException:/, code: 'NotFound' },
  { when: /^(FileAlreadyExists|AlreadyBeingCreated)Exception:/, code: 'AlreadyExists' },
  {
    when: /^AccessControlException: (?!Permission denied).*is not a directory/,
    code: 'InvalidInput',
  },
  { when: TOKEN_REFUSED, code: 'Unavailable' },
  {
    when: /^IOException: .*can't be moved (from|into) .*encryption zone/,
    code: 'Unsupported',
    remedy: "Put the work directory in HBase's encryption zone.",
  },
  {
    when: /^IOException: Rename of .* no eligible destination in the same namespace/,
    code: 'Unsupported',
    remedy:
      "Put the work directory in the nameservice of HBase's root. Copy a source in another one with --keep-source.",
  },
  {
    when: /^(AccessControl|Authorization|Security)Exception:|Permission denied: user=|not allowed to do '/,
    code: 'PermissionDenied',
    reason: ({ user }) => `user ${user} has no permission`,
    remedy: 'Grant that access, or act as a user who has it.',
  },
  {
    when: /^(\w*Quota\w*|MaxDirectoryItems)ExceededException:|\bquota .*is exceeded/,
    code: 'QuotaExceeded',
    remedy: 'Free some space or names, or have the limit raised.',
  },
  {
    when: /^(ParentNotDirectory|InvalidPath|PathComponentTooLong)Exception:/,
    code: 'InvalidInput',
  },
  {
    when: /^(IO|EOF)Exception: (Offset=\d+ out of the range|Cannot seek after EOF)/,
    code: 'SourceChanged',
    reason: () => 'the file is shorter than expected',
    remedy: 'Check that nothing is rewriting it.',
  },
  {
    when: /^(SafeMode|Retriable|RecoveryInProgress|NotReplicatedYet|BlockMissing|Connect|ConnectTimeout|NoRouteToHost|Socket|SocketTimeout|EOF)Exception:/,
    code: 'Unavailable',
  },
  {
    when: /^IOException: .*(find datanode|No active nodes|could only be (written|replicated)|datanodes? .*bad|bad datanode|on local exception|Unable to close file|Could not get block locations)/is,
    code: 'Unavailable',
  },
  {
    when: /^HTTP 401/,
    code: 'Unauthenticated',
    remedy:
      "If it uses Kerberos, use the cluster's own core-site.xml, which sets hadoop.security.authentication.",
  },
  { when: /^HTTP (408|429)/, code: 'Unavailable' },
];
const MAX_MESSAGE_CHARS = 500;
/** A token's kind is part of its text: "HDFS delegation", at any of base64's three alignments. */
const TOKEN_TEXT = /[\w-]*(SERGUyBkZWxlZ2F0aW9u|hERlMgZGVsZWdhdGlv|IREZTIGRlbGVnYXRpb2)[\w-]*/g;

/** The error for any reply but the one hoped for. */
export function failureOf(reply: Reply, purpose: Purpose): BulkLoadError {
  const exception = exceptionIn(reply);
  const answer = exception ?? `HTTP ${reply.status}`;
  if (purpose.role === 'HttpFS gateway' && reply.status === 307) {
    return new BulkLoadError('Unsupported', {
      subject: purpose.subject,
      reason: `${serverOf(purpose)} redirects transfers, as Knox and NameNodes do, and HttpFS does not`,
      remedy: 'Name an HttpFS server in hbase.bulkload.httpfs.url, or unset it.',
    });
  }
  const rule = RULES.find(({ when }) => when.test(answer));
  const said = `${serverOf(purpose)} answered ${answer}`;
  // What a DataNode could not do has to do with its disks or its peers, and another one may do it.
  const isTransient =
    reply.status >= 500 || (purpose.role === 'DataNode' && reply.status === 403 && exception);
  return new BulkLoadError(rule?.code ?? (isTransient ? 'Unavailable' : 'Rejected'), {
    subject: purpose.subject,
    reason: rule?.reason ? `${rule.reason(purpose)}; ${said}` : said,
    remedy: rule?.remedy ?? (exception ? undefined : purpose.hint),
  });
}

function refusalLike(pattern: RegExp): (reply: Reply) => boolean {
  return (reply) => reply.status >= 400 && pattern.test(exceptionIn(reply) ?? '');
}

/** Such a NameNode refuses a call before doing any of it. */
export const isFromInactive = refusalLike(NOT_ACTIVE);
export const refusesToken = refusalLike(TOKEN_REFUSED);
export const hasNoDataNode = refusalLike(/find datanode|No active nodes/);
export const lacksOperation = refusalLike(UNKNOWN_OPERATION);

/** For a reply that claims success but is not what WebHDFS sends. */
export function malformed(purpose: Purpose, what: string): BulkLoadError {
  const { subject, hint } = purpose;
  const reason = `${serverOf(purpose)} ${what}`;
  return new BulkLoadError('Rejected', { subject, reason, remedy: hint });
}

/** No whole reply came. Unless `stage` is `unsent`, the server may have acted on the request. */
export class ConnectionError extends BulkLoadError {
  constructor(
    purpose: Purpose,
    what: string,
    /** `stale`: a kept-alive connection closed without a word, as idle ones do. */
    readonly stage: 'unsent' | 'stale' | 'sent',
    cause?: unknown,
  ) {
    const { subject, hint } = purpose;
    super('Unavailable', { subject, reason: `${serverOf(purpose)} ${what}`, remedy: hint, cause });
  }
}

export function serverOf({ role, address }: Purpose): string {
  return `${role} ${formatAddress(address)}`;
}

function exceptionIn({ text }: Reply): string | undefined {
  try {
    const { exception, message } = (JSON.parse(text) as RemoteFailure).RemoteException;
    return typeof exception === 'string' ? `${exception}: ${tidy(message ?? '')}` : undefined;
  } catch {
    return undefined;
  }
}

interface RemoteFailure {
  RemoteException: { exception?: unknown; message?: string | null };
}

/** Drops the stack trace that a DataNode appends, the query of any URL, and any token. */
function tidy(message: string): string {
  return message
    .replace(/\n\tat [^]*/, '')
    .replace(/\?\S*\b(op|delegation)=\S*/gi, '')
    .replace(TOKEN_TEXT, 'TOKEN')
    .replace(/\s*\n\s*/g, ' ')
    .slice(0, MAX_MESSAGE_CHARS)
    .replace(/[.\s]+$/, '');
}
