// Stand-ins for the little of Angular that the manual uses, so that `npm test` need not install it.
// scripts/smoke.sh compiles the same samples, and their templates, with Angular itself.

declare module '@angular/core' {
  type Decorator = (target: new () => object, context: ClassDecoratorContext) => void
  export function Component(of: {
    selector: string
    template: string
    imports?: object[]
  }): Decorator
  export function Injectable(options: { providedIn: 'root' }): Decorator
  export function inject<T>(token: new () => T): T
}

declare module '@angular/core/rxjs-interop' {
  import type { Observable } from 'rxjs'
  export function toSignal<T>(source: Observable<T>, options: { requireSync: true }): () => T
}

declare module '@angular/common' {
  export const AsyncPipe: object
}
