export type { SecurityContext } from './context';
export { cachedPrincipal, Credentials } from './credentials';
export { UnknownServerError } from './login-errors';
