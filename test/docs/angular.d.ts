// Stand-ins for the little of Angular that the manual uses, which is too large to install for two
// samples. They check the samples' use of this library, and not their templates.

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
