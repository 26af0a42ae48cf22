import type { Payload, PayloadCodec } from '@temporalio/common';
import { JSONToPayload, payloadToJSON, type JSONPayload } from '@temporalio/common/lib/proto-utils';
import { BulkLoadError, invalidSettings, messageOf } from '../../lib/errors';

const TIMEOUT_MS = 10_000;
const REMEDY = 'Check TEMPORAL_CODEC_ENDPOINT and TEMPORAL_CODEC_AUTH, and that server.';

/** Has payloads encoded and decoded over HTTP, with the requests that the temporal command makes. */
export class CodecServer implements PayloadCodec {
  private readonly url: URL;
  private readonly headers: Headers;

  constructor(endpoint: string, namespace: string, auth: string | undefined) {
    try {
      this.url = new URL(endpoint.replaceAll('{namespace}', encodeURIComponent(namespace)));
      const { protocol, username, password } = this.url;
      if (!/^https?:$/.test(protocol) || username || password) throw new TypeError();
      this.headers = new Headers({
        'Content-Type': 'application/json',
        'X-Namespace': namespace,
        ...(auth && { Authorization: auth }),
      });
    } catch {
      // The error would quote the secret.
      const reason =
        'it needs an HTTP or HTTPS URL without a login, and an authorization of one line';
      throw invalidSettings('codec server', reason, REMEDY);
    }
  }

  encode(payloads: Payload[]): Promise<Payload[]> {
    return this.post('encode', payloads);
  }

  decode(payloads: Payload[]): Promise<Payload[]> {
    return this.post('decode', payloads);
  }

  private async post(verb: string, payloads: Payload[]): Promise<Payload[]> {
    if (payloads.length === 0) return [];
    const url = new URL(this.url);
    url.pathname = `${url.pathname.replace(/\/$/, '')}/${verb}`;
    let status = 0;
    try {
      const response = await fetch(url, {
        method: 'POST',
        headers: this.headers,
        body: JSON.stringify({ payloads: payloads.map(payloadToJSON) }),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const body = await response.text();
      ({ status } = response);
      if (!response.ok) throw new Error(`HTTP ${status}`);
      const answer = JSON.parse(body) as { payloads?: JSONPayload[] };
      if (answer.payloads?.length !== payloads.length) throw new Error('its answer lacks payloads');
      return answer.payloads.map(JSONToPayload);
    } catch (error) {
      const isTransient = [0, 429, 502, 503, 504].includes(status);
      throw new BulkLoadError(isTransient ? 'Unavailable' : 'InvalidSettings', {
        subject: `codec server ${url.origin}`,
        reason: `it does not ${verb} payloads (${messageOf((error as Error).cause ?? error)})`,
        remedy: REMEDY,
      });
    }
  }
}
