/**
 * The one value of that name in a program, which may hold both the ES and the CommonJS build of the
 * library. Whichever build loads first supplies it.
 */
export function shared<T extends object>(name: string, value: T): T {
  return ((globalThis as Record<symbol, T>)[Symbol.for(`rxjs-cep.${name}`)] ??= value)
}
