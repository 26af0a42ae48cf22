import { userInfo } from 'node:os';

/** The account that this process runs as. A container's user ID may have no name. */
export function systemUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}
