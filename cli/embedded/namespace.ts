import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { LOOPBACK } from '../../lib/loopback-ports';
import { NAMESPACE } from './protocol';

const DAY_SECONDS = 24 * 60 * 60;
const DEV_SERVER_RETENTION = `${DAY_SECONDS}s`;
const RETENTION = `${30 * DAY_SECONDS}s`;

interface NamespaceDescription {
  config?: { workflowExecutionRetentionTtl?: string };
}

/**
 * Lengthens the namespace's retention, unless somebody has already changed it. Returns false if
 * the server is not serving yet. Uses the HTTP API, since a gRPC client is slow to load.
 */
export async function configureNamespace(httpPort: number, signal: AbortSignal): Promise<boolean> {
  const url = `http://${LOOPBACK}:${httpPort}/api/v1/namespaces/${NAMESPACE}`;
  const described = await call(url, signal);
  if (!described) return false;
  if (described.config?.workflowExecutionRetentionTtl !== DEV_SERVER_RETENTION) return true;
  const update = { config: { workflowExecutionRetentionTtl: RETENTION } };
  return (await call(`${url}/update`, signal, update)) !== undefined;
}

async function call(
  url: string,
  signal: AbortSignal,
  body?: NamespaceDescription,
): Promise<NamespaceDescription | undefined> {
  try {
    const sent = request(url, { method: body ? 'POST' : 'GET', signal, agent: false });
    const [response] = (await once(sent.end(JSON.stringify(body)), 'response')) as [
      IncomingMessage,
    ];
    const reply = (await json(response)) as NamespaceDescription;
    return response.statusCode === 200 ? reply : undefined;
  } catch {
    return undefined;
  }
}
