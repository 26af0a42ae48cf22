/** Splits `host:port` or `[IPv6]:port`; `undefined` for anything that could not be dialled. */
export function splitAddress(address: string): { host: string; port: number } | undefined {
  const [, inBrackets, plain, digits] = /^(?:\[(.+)\]|([\w.:%-]+)):(\d+)$/.exec(address) ?? [];
  const host = inBrackets ?? plain;
  const port = Number(digits);
  return host && isPort(port) ? { host, port } : undefined;
}

export function isPort(port: number): boolean {
  return port > 0 && port <= 0xffff;
}
