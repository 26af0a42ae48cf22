export { Journal, type StoredRound } from './journal';
export type * from './import-records';
export type * from './records';
export type { LoggedRound, RoundLog } from './round-log';
