/** The tests' JVMs live too briefly to earn back the optimizing compiler. Benchmarks keep it. */
export function useQuickJvms(): void {
  process.env.JDK_JAVA_OPTIONS ??= '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';
}
