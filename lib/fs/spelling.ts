/** Whether a path, as a user wrote it, names the local disk whatever the cluster's settings. */
export function isLocalSpelling(spelling: string): boolean {
  return /^(file:|\.\.?(\/|$))/i.test(spelling);
}
