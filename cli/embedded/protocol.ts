// A command holds a lease on the server by staying connected to the keeper. The keeper sends one
// line, a Greeting in JSON, once the server is ready or has failed. A connection that closes
// without one met a keeper on its way out, and the command tries again.

export const NAMESPACE = 'default';

/** In the keeper's directory. The keeper and the server both write to it. */
export const LOG_FILE = 'server.log';

/** The descriptor on which a new keeper finds the lease of the command that started it. */
export const FIRST_LEASE_FD = 3;

export interface Endpoints {
  /** `host:port` of the gRPC frontend. */
  address: string;
  uiUrl: string;
}

export type Greeting = Endpoints | { failure: string };
