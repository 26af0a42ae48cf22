import { randomUUID } from 'node:crypto';
import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';

/** Stands for your producer: writes a day's readings as CSV on HDFS, and returns the path. */
export async function exportReadings(dir: string, day: string): Promise<string> {
  const hours = Array.from({ length: 24 }, (_, hour) => String(hour).padStart(2, '0'));
  const csv = ['id,celsius', ...hours.map((hour, i) => `${day}T${hour},${10 + i / 2}`)].join('\n');
  const path = `${dir}/${day}.csv`;
  const draft = `${dir}/_${randomUUID()}`;
  await webHdfs('PUT', draft, { op: 'CREATE' }, csv);
  // A rename never replaces a file. One that was written again would be imported again.
  await webHdfs('PUT', draft, { op: 'RENAME', destination: path });
  await webHdfs('DELETE', draft, { op: 'DELETE' });
  return path;
}

async function webHdfs(
  method: string,
  path: string,
  parameters: Record<string, string>,
  body?: string,
): Promise<void> {
  const { WEBHDFS_URL = 'http://localhost:9870', HADOOP_USER_NAME } = process.env;
  const url = new URL(
    `/webhdfs/v1${path.split('/').map(encodeURIComponent).join('/')}`,
    WEBHDFS_URL,
  );
  url.search = new URLSearchParams(parameters).toString();
  if (HADOOP_USER_NAME) url.searchParams.set('user.name', HADOOP_USER_NAME);
  let response = await send(url, method);
  const { location } = response.headers;
  if (location) {
    response.resume();
    response = await send(location, method, body);
  }
  const answer = await text(response);
  if (response.statusCode! >= 300) throw new Error(`${parameters.op} ${path}: ${answer}`);
}

/** Not fetch, which rejects the "100 Continue" that a DataNode sends unasked. */
function send(url: URL | string, method: string, body?: string): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    request(url, { method, signal: AbortSignal.timeout(30_000) }, resolve)
      .on('error', reject)
      .end(body);
  });
}
