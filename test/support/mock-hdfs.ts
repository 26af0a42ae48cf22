import http from 'node:http';
import { LOOPBACK } from '../../lib/loopback-ports';
import { listen, type Listening } from './mock-server';

export interface WebHdfsRequest {
  method: string;
  /** As it was sent. */
  target: string;
  /** Decoded, and without `/webhdfs/v1`. */
  path: string;
  op: string;
  query: Record<string, string>;
  incoming: http.IncomingMessage;
}

export type Handler = (response: http.ServerResponse, request: WebHdfsRequest) => unknown;

export interface MockWebHdfs extends Listening {
  requests: WebHdfsRequest[];
}

/** A NameNode or DataNode that does whatever the handler does, except that it answers pings. */
export async function mockWebHdfs(handle: Handler): Promise<MockWebHdfs> {
  const requests: WebHdfsRequest[] = [];
  const server = http.createServer((incoming, response) => {
    if (incoming.method === 'HEAD') return void response.end();
    const target = incoming.url!;
    const [escapedPath = '', search] = target.split('?');
    const query = Object.fromEntries(new URLSearchParams(search));
    const path = decodeURIComponent(escapedPath).replace('/webhdfs/v1', '');
    const request = { method: incoming.method!, target, path, op: query.op!, query, incoming };
    requests.push(request);
    handle(response, request);
  });
  return { ...(await listen(server)), requests };
}

export function answer(status: number, body: string | Buffer = ''): Handler {
  return (response) =>
    response.writeHead(status, { 'content-length': Buffer.byteLength(body) }).end(body);
}

export function json(body: unknown): Handler {
  return answer(200, JSON.stringify(body));
}

export function remoteException(status: number, exception: string, message = 'no'): Handler {
  return answer(status, JSON.stringify({ RemoteException: { exception, message } }));
}

export const notFound = remoteException(404, 'FileNotFoundException');
export const standby = remoteException(403, 'StandbyException', 'not supported in state standby');
export const silence: Handler = () => undefined;
export const reset: Handler = (response) => response.socket!.resetAndDestroy();

/** A NameNode that has no files to report, and sends every read and upload to the DataNode. */
export function redirectTo({ address }: { address: string }): Handler {
  return (response, request) =>
    request.op === 'GETFILESTATUS'
      ? notFound(response, request)
      : response.writeHead(307, { location: `http://${address}${request.target}` }).end();
}

/** Passes a request on to a real server, without the start of its path. */
export function passTo(port: number, basePath = ''): Handler {
  return (response, { method, target, incoming }) => {
    const path = target.slice(basePath.length);
    const onward = http.request({ host: LOOPBACK, port, method, path, headers: incoming.headers });
    onward.on('response', (real) => real.pipe(response.writeHead(real.statusCode!, real.headers)));
    incoming.pipe(onward.on('error', () => response.destroy()));
  };
}

/** Lets the request's whole body arrive first. */
export function afterBody(handle: Handler, received: Buffer[] = []): Handler {
  return (response, request) =>
    request.incoming
      .on('data', (chunk: Buffer) => received.push(chunk))
      .on('end', () => handle(response, request));
}

/** One handler for each request. The last one takes all the rest. */
export function inTurn(...handlers: Handler[]): Handler {
  let count = 0;
  return (response, request) =>
    handlers[Math.min(count++, handlers.length - 1)]!(response, request);
}

export function fileStatus(pathSuffix = ''): object {
  return {
    pathSuffix,
    type: 'FILE',
    length: 5,
    modificationTime: 1_700_000_000_000,
    fileId: 16_400,
    owner: 'ann',
    permission: '644',
  };
}

export function page(names: string[], remainingEntries: number): Handler {
  const partialListing = { FileStatuses: { FileStatus: names.map((name) => fileStatus(name)) } };
  return json({ DirectoryListing: { partialListing, remainingEntries } });
}
