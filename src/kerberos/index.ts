export type { SecurityContext } from './context';
export { cachedPrincipal, Credentials } from './credentials';
export { type Target, UnknownServerError } from './failures';
