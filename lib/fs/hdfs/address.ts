export interface Address {
  /** In lower case; an IPv6 address has no brackets. */
  host: string;
  port: number;
  tls?: boolean;
  /** What precedes `/webhdfs/v1` in a gateway's URL. It is escaped. */
  basePath?: string;
}

export interface Authority {
  host: string;
  port: number | undefined;
}

export function parseAuthority(text: string): Authority | undefined {
  const match = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i.exec(text);
  if (!match) return undefined;
  const port = match[3] === undefined ? undefined : Number(match[3]);
  if (port !== undefined && port > 0xffff) return undefined;
  return { host: (match[1] ?? match[2]!).toLowerCase(), port };
}

export function formatAddress({ host, port }: Address): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}
